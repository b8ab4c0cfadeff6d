"""The sources of words in docs/algorithms.md, and `brownian` in docs/v1.md, sharing no code with the engine."""

import ctypes
import hashlib
import struct
from collections import deque
from functools import cache
from math import fma, sqrt

import numpy as np
from reference_v1 import LOW_HALF, Arithmetic, Stream, encode, standard_normal
from scipy.stats import qmc

OPENSSL = ctypes.CDLL("libcrypto.so.3")


def hash_items(*items):
    return hashlib.sha256(b"".join(map(encode, items))).digest()[:16]


class AesStream(Stream):
    def __init__(self, distribution, precision, seed, path=(), row=0):
        low, self.high = struct.unpack("<2Q", hash_items("aes", distribution, precision, seed, *path))
        self.low = low ^ row
        self.schedule = ctypes.create_string_buffer(256)
        OPENSSL.AES_set_encrypt_key(hash_items("aes", "key", 0, seed), 128, self.schedule)

    def encrypt(self, layout, *words):
        out = ctypes.create_string_buffer(16)
        OPENSSL.AES_encrypt(struct.pack(layout, *words), out, self.schedule)
        return struct.unpack("<4I", out.raw)

    def block(self, number, purpose, attempt):
        a, b, c, d = self.encrypt("<2Q", self.low, self.high ^ (2**63 + number))
        return self.encrypt("<4I", a ^ purpose, b ^ attempt, c, d)

    def word(self, i, k, attempt=0):
        if attempt > 0:
            return super().word(i, k, attempt)
        return self.encrypt("<2Q", self.low, self.high ^ (2**58 * k + i // 4))[i % 4]


def permute(stream, value, item_count):
    low_bits = next(bits for bits in range(64) if 2 ** (2 * bits + 1) > item_count)
    high_size = ((item_count - 1) >> low_bits) // 2 * 2 + 2
    while True:
        high, low = divmod(value, 2**low_bits)
        for j in range(0, 12, 2):
            low = (low + (stream.word(high, j) >> (32 - low_bits))) % 2**low_bits
            high = (high + (stream.word(low, j + 1) * high_size >> 32)) % high_size
        if (value := 2**low_bits * high + low) < item_count:
            return value


class PointStream(Stream):
    """One point, whose element indices are its dimensions."""

    def __init__(self, algorithm, distribution, precision, seed, point):
        low, *self.high = struct.unpack("<Q2I", hash_items(algorithm, distribution, precision, seed))
        self.label = low ^ point

    def encrypt(self, key, number, purpose):
        self.key = (key & LOW_HALF, key >> 32, *self.high)
        return Stream.block(self, number, purpose, 0)

    def get_philox_word(self, key, d, k):
        if d < 256:
            return self.encrypt(key // 4, 2**63 + d, k)[key % 4]
        return self.encrypt(key, 16 * (d // 64) + d % 16, k)[d // 16 % 4]


class AntitheticStream(PointStream):
    def word(self, d, k, attempt=0):
        return self.get_philox_word(self.label // 2, d, k) ^ self.label % 2 * LOW_HALF

    def block(self, d, purpose, attempt):
        return [word ^ self.label % 2 * LOW_HALF for word in self.encrypt(self.label // 2, d, purpose)]


@cache
def get_direction_numbers():
    return qmc.Sobol(21201, scramble=False, bits=32)._sv.astype(np.uint64)


def get_sobol_point(index, dimensions):
    gray_code = index ^ index >> 1
    columns = [bit for bit in range(32) if gray_code >> bit & 1]
    return np.bitwise_xor.reduce(get_direction_numbers()[dimensions][..., columns], axis=-1)


def reverse_bits(x):
    return sum((x >> bit & 1) << (31 - bit) for bit in range(32))


class SobolStream(PointStream):
    def scramble(self, coordinate, d):
        """For integers, or arrays of uint64."""
        s0, s1, s2, s3 = self.encrypt(self.label >> 32, d, 2**30)
        x = (reverse_bits(coordinate) * (s0 | 1) + s1) & LOW_HALF
        x = (x ^ x * 0x3D20ADEA) & LOW_HALF
        x = (x * (s2 | 1) + s3) & LOW_HALF
        x = (x ^ x * 0x05526C56) & LOW_HALF
        return reverse_bits(x ^ x * (2 * (s2 >> 16 | s2 << 16) & LOW_HALF))

    def word(self, d, k, attempt=0):
        if k > 0:
            return self.get_philox_word(self.label, d, k)
        return self.scramble(int(get_sobol_point(self.label & LOW_HALF, d)), d)

    def block(self, d, purpose, attempt):
        return self.encrypt(self.label, d, purpose)


def build_brownian_path(stream, width, times):
    normals = (float(standard_normal(stream, rank, Arithmetic(width))) for rank in range(len(times)))
    t = [0, *times]
    values = {0: 0, len(times): sqrt(t[-1]) * next(normals)}
    intervals = deque([(0, len(times))])
    while intervals:
        left, right = intervals.popleft()
        if right - left > 1:
            middle = (left + right) // 2
            share = (t[middle] - t[left]) / (t[right] - t[left])
            mean = fma(share, values[right] - values[left], values[left])
            values[middle] = fma(sqrt(share * (t[right] - t[middle])), next(normals), mean)
            intervals += [(left, middle), (middle, right)]
    return [values[step] for step in range(1, len(t))]
