#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/simd/target.h"

// The exact operations on one lane: the reference for highway.h, the fallback for a CPU without
// fused vector multiply-add, and a CUDA thread.
namespace variate::VARIATE_TARGET {

inline constexpr int kLanes = 1;

namespace native {

template <class T>
inline constexpr int kParts = 1;
template <class T>
using Register = T;
template <class T>
using Flags = bool;

// clang-format off
template <class T> VARIATE_INLINE T Broadcast(T x) { return x; }
template <class T> VARIATE_INLINE T Iota(T first) { return first; }
template <class T> VARIATE_INLINE T Read(const void* from) { T x; memcpy(&x, from, sizeof x); return x; }
VARIATE_INLINE uint32_t ReadHalves(const void* from) { return Read<uint16_t>(from); }
template <class T> VARIATE_INLINE void Write(T x, void* to) { memcpy(to, &x, sizeof x); }
template <class To> VARIATE_INLINE void WriteLowBits(uint32_t x, void* to) { Write(static_cast<To>(x), to); }
template <class T> VARIATE_INLINE void WriteInterleaved(T a, T b, T* to) { to[0] = a; to[1] = b; }
template <class T> VARIATE_INLINE void WriteInterleaved(T a, T b, T c, T d, T* to) { to[0] = a; to[1] = b; to[2] = c; to[3] = d; }
template <class T> VARIATE_INLINE T Gather(const T* from, uint32_t index) { return from[index]; }
template <int kEntries> VARIATE_INLINE float Lookup(const float* table, uint32_t index) { return table[index % kEntries]; }
template <class To, class T> VARIATE_INLINE To Reinterpret(T x) { return Read<To>(&x); }
template <class To, class T> VARIATE_INLINE To Convert(T x) { return static_cast<To>(x); }
template <class To, int kPart, class T> VARIATE_INLINE To Widen(T x) { return static_cast<To>(x); }
template <class To, class T> VARIATE_INLINE To Narrow(T x, T /*upper*/) { return static_cast<To>(x); }

template <class T> VARIATE_INLINE T Add(T a, T b) { return a + b; }
template <class T> VARIATE_INLINE T Sub(T a, T b) { return a - b; }
template <class T> VARIATE_INLINE T Mul(T a, T b) { return a * b; }
template <class T> VARIATE_INLINE T Div(T a, T b) { return a / b; }
template <class T> VARIATE_INLINE T MulAdd(T a, T b, T c) { return std::fma(a, b, c); }
template <class T> VARIATE_INLINE T NegMulAdd(T a, T b, T c) { return std::fma(-a, b, c); }
template <class T> VARIATE_INLINE T Sqrt(T x) { return std::sqrt(x); }
template <class T> VARIATE_INLINE T Floor(T x) { return std::floor(x); }
template <class T> VARIATE_INLINE T Abs(T x) { return std::fabs(x); }
template <class T> VARIATE_INLINE T Neg(T x) { return -x; }
template <class T> VARIATE_INLINE T Min(T a, T b) { return a < b ? a : b; }
template <class T> VARIATE_INLINE T Max(T a, T b) { return a > b ? a : b; }
#ifdef __CUDA_ARCH__
// nvcc would turn these into min and max, which tell -0 from 0.
#define VARIATE_PICK(name, T, test, type, reg) VARIATE_INLINE T name(T a, T b) { \
  asm("{.reg .pred p; setp." test type " p, %0, %1; selp" type " %0, %0, %1, p;}" : "+" reg(a) : reg(b)); return a; }
VARIATE_PICK(Min, float, "lt", ".f32", "f") VARIATE_PICK(Min, double, "lt", ".f64", "d")
VARIATE_PICK(Max, float, "gt", ".f32", "f") VARIATE_PICK(Max, double, "gt", ".f64", "d")
#undef VARIATE_PICK
#endif
VARIATE_INLINE uint64_t MulLowHalves(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  // nvcc otherwise emits a 64-bit multiply, which costs a second instruction.
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(a) : "r"(uint32_t(a)), "r"(uint32_t(b)));
  return a;
#else
  return uint64_t{uint32_t(a)} * uint32_t(b);
#endif
}
VARIATE_INLINE uint32_t MulHigh(uint32_t a, uint32_t b) { return MulLowHalves(a, b) >> 32; }

VARIATE_INLINE uint32_t ReverseBits(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __brev(x);
#else
  x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
  x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
  return std::byteswap((x >> 4 & 0x0F0F0F0F) | (x & 0x0F0F0F0F) << 4);
#endif
}
template <class T> VARIATE_INLINE T And(T a, T b) { return a & b; }
template <class T> VARIATE_INLINE T Or(T a, T b) { return a | b; }
template <class T> VARIATE_INLINE T Xor(T a, T b) { return a ^ b; }
template <class T> VARIATE_INLINE T Xor3(T a, T b, T c) { return a ^ b ^ c; }
template <class T> VARIATE_INLINE T ShiftLeftSame(T x, int bits) { return x << bits; }
template <class T> VARIATE_INLINE T ShiftRightSame(T x, int bits) { return x >> bits; }
template <int kBits, class T> VARIATE_INLINE T ShiftLeft(T x) { return x << kBits; }
template <int kBits, class T> VARIATE_INLINE T ShiftRight(T x) { return x >> kBits; }

template <class T> VARIATE_INLINE bool Equal(T a, T b) { return a == b; }
template <class T> VARIATE_INLINE bool Less(T a, T b) { return a < b; }
template <class T> VARIATE_INLINE bool LessOrEqual(T a, T b) { return a <= b; }
template <class T> VARIATE_INLINE T Select(bool flag, T yes, T no) { return flag ? yes : no; }
VARIATE_INLINE bool Not(bool flag) { return !flag; }
template <class T> VARIATE_INLINE bool None(bool flag) { return !flag; }
template <class T> VARIATE_INLINE uint32_t ToBitMask(bool flag) { return flag; }
template <class T> VARIATE_INLINE bool FromBitMask(uint32_t bits) { return (bits & 1) != 0; }
VARIATE_INLINE int WriteCompressed(bool flag, uint32_t x, uint32_t* to) { *to = x; return flag; }
// clang-format on

}  // namespace native
}  // namespace variate::VARIATE_TARGET
