"""`uniform`, `integers` and `normal` as docs/v1.md specifies them, sharing no code with the engine."""

import hashlib
import re
import struct
from fractions import Fraction
from functools import reduce
from pathlib import Path

import numpy as np

PAGE = (Path(__file__).parents[2] / "docs/v1.md").read_text()
CONSTANTS = {
    name: [float(number) for number in numbers.split()]
    for name, numbers in re.findall(r"^(\w+): ([-+.\de\s]+)$", PAGE.partition("## Constants")[2], re.MULTILINE)
}
LOW_HALF = 2**32 - 1


def encode(item):
    if isinstance(item, tuple):
        return b"p" + encode(item[0]) + encode(item[1])
    if isinstance(item, str):
        return b"t" + struct.pack("<I", len(item.encode())) + item.encode()
    return b"i" + struct.pack("<Q?", item % 2**64, item < 0)


class Stream:
    def __init__(self, distribution, precision, seed, path=()):
        message = b"".join(map(encode, (distribution, precision, seed, *path)))
        self.key = struct.unpack("<4I", hashlib.sha256(message).digest()[:16])

    def block(self, number, purpose, attempt):
        k0, k1, c2, c3 = self.key
        a, b, c, d = number & LOW_HALF, number >> 32, c2 ^ purpose, c3 ^ attempt
        for _ in range(10):
            p, q = a * 0xD2511F53, c * 0xCD9E8D57
            a, b, c, d = (q >> 32) ^ b ^ k0, q & LOW_HALF, (p >> 32) ^ d ^ k1, p & LOW_HALF
            k0, k1 = (k0 + 0x9E3779B9) & LOW_HALF, (k1 + 0xBB67AE85) & LOW_HALF
        return a, b, c, d

    def word(self, i, k, attempt=0):
        if attempt > 0:
            return self.block(i, k // 4, attempt)[k % 4]
        return self.block(16 * (i // 64) + i % 16, k, 0)[i // 16 % 4]

    def bits(self, i, width, attempt=0):
        return reduce(lambda upper, k: upper << 32 | self.word(i, k, attempt), range(width // 32), 0)

    def refined(self, i):
        return self.word(i, 0) << 32 | self.block(i, 2**31, 0)[0]


class Arithmetic:
    """In one precision. NumPy's scalars round each plain operation."""

    def __init__(self, width):
        self.width, self.T, self.digits = width, *{32: (np.float32, 24), 64: (np.float64, 53)}[width]

    def round(self, exact):
        gap = Fraction(2) ** (int(np.frexp(float(exact))[1]) - self.digits)
        return self.T(float(round(exact / gap) * gap))

    def fma(self, a, b, c):
        return self.round(Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c)))

    def horner(self, x, coefficients):
        return reduce(lambda total, c: self.fma(total, x, c), map(self.T, reversed(coefficients)))

    def poly(self, name, x):
        first, *rest = CONSTANTS[f"{name}{self.width}"]
        m, power = (1, x) if len(rest) < 6 else (2, x * x) if len(rest) < 16 else (4, (x * x) * (x * x))
        return self.horner(x, [first, *(self.horner(power, rest[j::m]) for j in range(m))])

    def log(self, x):
        r = np.frombuffer(bytes.fromhex("3F3504F3" if self.width == 32 else "3FE6A09E667F3BCD")[::-1], self.T)[0]
        fraction, e = np.frexp(x)
        f, e = (fraction + fraction - self.T(1), e - 1) if fraction < r else (fraction - self.T(1), e)
        if self.width == 32:
            rest = self.fma(f * f, self.poly("LogRest", f), f)
        else:
            s = f / (f + 2)
            rest = self.fma(-s, self.fma(-(s * s), self.poly("AtanhRest", s * s), f), f)
        return self.fma(e, self.T(0.6931471805599453), rest)

    def edge(self, bits):
        signed = bits - (bits >> (self.width - 1) << self.width)
        return self.fma(self.round(Fraction(signed)), 2.0 ** (1 - self.width), 2.0**-self.width)


def integers(stream, i, low, high):
    span = high - low
    width = 32 if span <= 2**32 else 64
    products = (stream.bits(i, width, attempt) * span for attempt in range(1024))
    return next(low + (product >> width) for product in products if product % 2**width >= 2**width % span)


def uniform(stream, i, width, low, high):
    """For bounds that need no zoom."""
    math = Arithmetic(width)
    up, down = math.T(np.inf), math.T(-np.inf)
    lo, hi = (np.nextafter(math.T(x), up) if float(math.T(x)) < x else math.T(x) for x in (low, high))
    u = (stream.bits(i, width) >> (width - math.digits)) / 2**math.digits
    v = math.fma(hi - lo, u, lo)
    error = Fraction(float(v)) - Fraction(float(lo)) - Fraction(float(v - lo))
    if float(math.fma(hi - lo, u, -(v - lo))) < error:
        v = np.nextafter(v, down)
    return min(v, np.nextafter(hi, down))


def standard_normal(stream, i, math):
    bits = stream.bits(i, math.width)
    x, g = math.edge(bits ^ 2 ** (math.width - 1)), math.edge(bits)
    if math.width == 32:
        if abs(g) < 2**-16:
            g = math.T(Arithmetic(64).edge(stream.refined(i)))
        if abs(g) > 2**-16:
            j = next(j for j in range(16) if abs(g) > 0.5 ** (j + 1))
            y = 1.5 - float(abs(g)) * 2 ** (j + 1)
            return x * math.horner(y, [CONSTANTS[f"Octave32_{k}"][j] for k in range(8)])
    log = math.log(math.fma(-g, x, abs(g)))
    if math.width == 64 and log + 3 >= -3.25:
        return x * math.poly("NormalBodyRatio", log + 3)
    return np.copysign(math.poly("NormalTail", np.sqrt(abs(log)) - math.T(4.875 if math.width == 32 else 4.5)), x)


def normal(stream, i, width, loc, scale):
    math = Arithmetic(width)
    z = standard_normal(stream, i, math)
    if width == 64:
        return math.fma(scale, z, loc)
    return math.T(loc) + math.fma(math.T(scale), z, math.T(loc - float(math.T(loc))))
