#pragma once

#include <bit>

#include "core/generators/key.h"
#include "core/simd/vector.h"

// SHA-256 (FIPS 180-4) with a message in each lane, for per-row keys. Libraries hash one message at a time, and only
// on the host.
namespace variate::VARIATE_TARGET {

template <int kBits>
VARIATE_INLINE U32 RotateRight(U32 x) {
  return ShiftRight<kBits>(x) | ShiftLeft<32 - kBits>(x);
}

// Overwrites `block`.
VARIATE_INLINE void CompressSha256(U32 (&state)[8], U32 (&block)[16]) {
  constexpr uint32_t kRoundConstants[] = {
      0x428A2F98, 0x71374491, 0xB5C0FBCF, 0xE9B5DBA5, 0x3956C25B, 0x59F111F1, 0x923F82A4, 0xAB1C5ED5,
      0xD807AA98, 0x12835B01, 0x243185BE, 0x550C7DC3, 0x72BE5D74, 0x80DEB1FE, 0x9BDC06A7, 0xC19BF174,
      0xE49B69C1, 0xEFBE4786, 0x0FC19DC6, 0x240CA1CC, 0x2DE92C6F, 0x4A7484AA, 0x5CB0A9DC, 0x76F988DA,
      0x983E5152, 0xA831C66D, 0xB00327C8, 0xBF597FC7, 0xC6E00BF3, 0xD5A79147, 0x06CA6351, 0x14292967,
      0x27B70A85, 0x2E1B2138, 0x4D2C6DFC, 0x53380D13, 0x650A7354, 0x766A0ABB, 0x81C2C92E, 0x92722C85,
      0xA2BFE8A1, 0xA81A664B, 0xC24B8B70, 0xC76C51A3, 0xD192E819, 0xD6990624, 0xF40E3585, 0x106AA070,
      0x19A4C116, 0x1E376C08, 0x2748774C, 0x34B0BCB5, 0x391C0CB3, 0x4ED8AA4A, 0x5B9CCA4F, 0x682E6FF3,
      0x748F82EE, 0x78A5636F, 0x84C87814, 0x8CC70208, 0x90BEFFFA, 0xA4506CEB, 0xBEF9A3F7, 0xC67178F2};
  U32 a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
  VARIATE_UNROLL
  for (int first = 0; first < 64; first += 16) {
    VARIATE_UNROLL
    for (int i = 0; i < 16; ++i) {
      if (first > 0) {
        const U32 x = block[(i + 1) % 16];
        const U32 y = block[(i + 14) % 16];
        block[i] = block[i] + block[(i + 9) % 16] + Xor3(RotateRight<7>(x), RotateRight<18>(x), ShiftRight<3>(x)) +
                   Xor3(RotateRight<17>(y), RotateRight<19>(y), ShiftRight<10>(y));
      }
      const U32 t1 = h + block[i] + kRoundConstants[first + i] +
                     Xor3(RotateRight<6>(e), RotateRight<11>(e), RotateRight<25>(e)) + (g ^ (e & (f ^ g)));
      const U32 t2 = Xor3(RotateRight<2>(a), RotateRight<13>(a), RotateRight<22>(a)) + (b ^ ((a ^ b) & (c ^ b)));
      h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
  }
  const U32 result[] = {a, b, c, d, e, f, g, h};
  VARIATE_UNROLL
  for (int i = 0; i < 8; ++i) state[i] = state[i] + result[i];
}

// Writes the bytes that end a message of `length` bytes.
template <class Sink>
VARIATE_INLINE void WriteSha256Padding(Sink& sink, uint64_t length) {
  sink.WriteValue(uint8_t{0x80});
  sink.WriteZeros((55 - length) % 64);
  sink.WriteValue(std::byteswap(length * 8));
}

// A digest's first 16 bytes.
VARIATE_INLINE RowId ToRowId(uint32_t state0, uint32_t state1, uint32_t state2, uint32_t state3) {
  return {std::byteswap(uint64_t{state0} << 32 | state1), std::byteswap(uint64_t{state2} << 32 | state3)};
}

// A sink that hashes one message as it is written.
struct Sha256Sink {
  VARIATE_INLINE void WriteByte(uint8_t byte) {
    uint32_t& word = hash.block[hash.length / 4 % 16];
    word = word << 8 | byte;
    if (++hash.length % 64 == 0) Compress(hash);
  }
  template <class T>
  VARIATE_INLINE void WriteValue(T value) {
    VARIATE_NO_UNROLL
    for (size_t i = 0; i < sizeof value; ++i) WriteByte(static_cast<uint8_t>(value >> 8 * i));
  }
  VARIATE_INLINE void WriteZeros(size_t count) {
    VARIATE_NO_UNROLL
    while (count-- > 0) WriteByte(0);
  }
  void WriteText(std::string_view text) {
    for (const char byte : text) WriteByte(byte);
  }

  VARIATE_INLINE RowId Finish() {
    WriteSha256Padding(*this, hash.length);
    return ToRowId(hash.state[0], hash.state[1], hash.state[2], hash.state[3]);
  }

  VARIATE_OUTLINE static void Compress(PartialHash& partial) {
    U32 state[8];
    U32 block[16];
    for (int i = 0; i < 8; ++i) state[i] = partial.state[i];
    for (int i = 0; i < 16; ++i) block[i] = partial.block[i];
    CompressSha256(state, block);
    for (int i = 0; i < 8; ++i) partial.state[i] = GetFirstLane(state[i]);
  }

  PartialHash hash = {
      {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19}, {}, 0};
};

}  // namespace variate::VARIATE_TARGET
