#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#ifdef VARIATE_USE_HIGHWAY
#include "core/simd/highway.h"
#else
#include "core/simd/scalar.h"
#endif

// Vec<T> is kLanes values of T, whatever T's width, so that lane code reads like scalar code.
// Every operation is correctly rounded, and a plain number converts to T before it is used.
namespace variate::VARIATE_TARGET {

static_assert(std::numeric_limits<float>::is_iec559 && std::numeric_limits<double>::is_iec559);

// Returns a `Result` whose register `i` is `expression`.
#define VARIATE_BY_PARTS(Result, ...)                      \
  Result result;                                           \
  {                                                        \
    [[maybe_unused]] constexpr int i = 0;                  \
    result.part[0] = __VA_ARGS__;                          \
  }                                                        \
  if constexpr (Result::kParts == 2) {                     \
    [[maybe_unused]] constexpr int i = Result::kParts - 1; \
    result.part[i] = __VA_ARGS__;                          \
  }                                                        \
  return result

template <class T>
using Unsigned = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
template <class T>
using Signed = std::make_signed_t<Unsigned<T>>;

template <class T>
struct Vec {
  static constexpr int kParts = native::kParts<T>;

  Vec() = default;
  VARIATE_INLINE Vec(T x) {  // NOLINT(google-explicit-constructor)
    part[0] = native::Broadcast(x);
    if constexpr (kParts == 2) part[1] = part[0];
  }

  native::Register<T> part[kParts];
};

using F32 = Vec<float>;
using F64 = Vec<double>;
using U32 = Vec<uint32_t>;
using U64 = Vec<uint64_t>;
using I64 = Vec<int64_t>;

// One flag for each lane of a type as wide as U.
template <class U>
struct LaneMask {
  static constexpr int kParts = native::kParts<U>;
  native::Flags<U> part[kParts];
};
template <class T>
using Mask = LaneMask<Unsigned<T>>;

// An operand that takes its type from another.
template <class T>
using SameVec = std::type_identity_t<Vec<T>>;

// Memory. Addresses need no alignment.

template <class T>
VARIATE_INLINE Vec<T> Load(const void* from) {
  VARIATE_BY_PARTS(Vec<T>, native::Read<T>(static_cast<const std::byte*>(from) + i * 4 * kLanes));
}
// 16-bit values, extended with zeros.
VARIATE_INLINE U32 LoadHalves(const void* from) { VARIATE_BY_PARTS(U32, native::ReadHalves(from)); }
template <class T>
VARIATE_INLINE void Store(Vec<T> x, void* to) {
  native::Write(x.part[0], to);
  if constexpr (Vec<T>::kParts == 2) native::Write(x.part[1], static_cast<std::byte*>(to) + 4 * kLanes);
}
template <class To>
VARIATE_INLINE void StoreLowBits(U32 x, void* to) {
  native::WriteLowBits<To>(x.part[0], to);
}
// Lane 0 of each vector, then lane 1 of each, and so on.
template <class T, int kCount>
VARIATE_INLINE void StoreInterleaved(const Vec<T> (&x)[kCount], T* to) {
  VARIATE_UNROLL
  for (int i = 0; i < Vec<T>::kParts; ++i, to += kCount * kLanes / 2) {
    if constexpr (kCount == 2) {
      native::WriteInterleaved(x[0].part[i], x[1].part[i], to);
    } else {
      static_assert(kCount == 4);
      native::WriteInterleaved(x[0].part[i], x[1].part[i], x[2].part[i], x[3].part[i], to);
    }
  }
}
// Packs the flagged lanes at `to`, which has capacity for kLanes, and returns their number.
VARIATE_INLINE int StoreCompressed(Mask<uint32_t> mask, U32 x, uint32_t* to) {
  return native::WriteCompressed(mask.part[0], x.part[0], to);
}
// first, first + 1, ...
template <class T>
VARIATE_INLINE Vec<T> Iota(T first) {
  VARIATE_BY_PARTS(Vec<T>, native::Iota<T>(first + i * kLanes / 2));  // NOLINT(bugprone-integer-division)
}

// Conversions.

template <class To, class T>
VARIATE_INLINE Vec<To> BitCast(Vec<T> x) {
  static_assert(sizeof(To) == sizeof(T));
  VARIATE_BY_PARTS(Vec<To>, native::Reinterpret<To>(x.part[i]));
}
// As static_cast. A float must be in the range of the signed integer type.
template <class To, class T>
VARIATE_INLINE Vec<To> Cast(Vec<T> x) {
  if constexpr (sizeof(To) == sizeof(T)) {
    VARIATE_BY_PARTS(Vec<To>, native::Convert<To>(x.part[i]));
  } else if constexpr (sizeof(To) > sizeof(T)) {
    VARIATE_BY_PARTS(Vec<To>, native::Widen<To, i>(x.part[0]));
  } else {
    VARIATE_BY_PARTS(Vec<To>, native::Narrow<To>(x.part[0], x.part[Vec<T>::kParts - 1]));
  }
}
// 64-bit values need no alignment. They are copied one by one, which on many processors beats two gather instructions.
template <class T>
VARIATE_INLINE Vec<T> Gather(const T* from, U32 index) {
  if constexpr (sizeof(T) == 4) {
    VARIATE_BY_PARTS(Vec<T>, native::Gather(from, index.part[i]));
  } else {
    uint32_t indices[kLanes];
    Store(index, indices);
    T values[kLanes];
    VARIATE_UNROLL
    for (int j = 0; j < kLanes; ++j)
      memcpy(&values[j], reinterpret_cast<const std::byte*>(from) + indices[j] * sizeof(T), sizeof(T));
    return Load<T>(values);
  }
}
// table[index mod kEntries], for 8 or 16 entries. Unlike a gather, it stays in registers.
template <int kEntries>
VARIATE_INLINE F32 Lookup(const float (&table)[16], U32 index) {
  VARIATE_BY_PARTS(F32, native::Lookup<kEntries>(table, index.part[i]));
}

// Arithmetic and comparisons. Integers wrap; use unsigned ones where that can happen.

#define VARIATE_UNARY(name, operation)                      \
  template <class T>                                        \
  VARIATE_INLINE Vec<T> name(Vec<T> x) {                    \
    VARIATE_BY_PARTS(Vec<T>, native::operation(x.part[i])); \
  }
#define VARIATE_BINARY(Result, name, ...)                              \
  template <class T>                                                   \
  VARIATE_INLINE Result<T> name(Vec<T> a, SameVec<T> b) {              \
    VARIATE_BY_PARTS(Result<T>, __VA_ARGS__);                          \
  }                                                                    \
  template <class T>                                                   \
  VARIATE_INLINE Result<T> name(std::type_identity_t<T> a, Vec<T> b) { \
    return name(Vec<T>(a), b);                                         \
  }

// clang-format off
VARIATE_UNARY(operator-, Neg)
VARIATE_UNARY(Abs, Abs)
VARIATE_UNARY(Floor, Floor)
VARIATE_UNARY(Sqrt, Sqrt)
VARIATE_UNARY(ReverseBits, ReverseBits)
VARIATE_BINARY(Vec, operator+, native::Add(a.part[i], b.part[i]))
VARIATE_BINARY(Vec, operator-, native::Sub(a.part[i], b.part[i]))
VARIATE_BINARY(Vec, operator*, native::Mul(a.part[i], b.part[i]))
VARIATE_BINARY(Vec, operator/, native::Div(a.part[i], b.part[i]))
VARIATE_BINARY(Vec, operator&, native::And(a.part[i], b.part[i]))
VARIATE_BINARY(Vec, operator|, native::Or(a.part[i], b.part[i]))
VARIATE_BINARY(Vec, operator^, native::Xor(a.part[i], b.part[i]))
// Both return `b` when either is NaN.
VARIATE_BINARY(Vec, Min, native::Min(a.part[i], b.part[i]))
VARIATE_BINARY(Vec, Max, native::Max(a.part[i], b.part[i]))
VARIATE_BINARY(Mask, operator<, native::Less(a.part[i], b.part[i]))
VARIATE_BINARY(Mask, operator>, native::Less(b.part[i], a.part[i]))
VARIATE_BINARY(Mask, operator<=, native::LessOrEqual(a.part[i], b.part[i]))
VARIATE_BINARY(Mask, operator>=, native::LessOrEqual(b.part[i], a.part[i]))
// clang-format on

template <class T>
VARIATE_INLINE Mask<T> operator==(Vec<T> a, SameVec<T> b) {
  VARIATE_BY_PARTS(Mask<T>, native::Equal(a.part[i], b.part[i]));
}
template <class T>
VARIATE_INLINE Vec<T> Clamp(Vec<T> x, SameVec<T> low, SameVec<T> high) {
  return Max(Min(x, high), low);
}
// a * b + c and c - a * b, each rounded once.
template <class T>
VARIATE_INLINE Vec<T> MulAdd(Vec<T> a, SameVec<T> b, SameVec<T> c) {
  VARIATE_BY_PARTS(Vec<T>, native::MulAdd(a.part[i], b.part[i], c.part[i]));
}
template <class T>
VARIATE_INLINE Vec<T> NegMulAdd(Vec<T> a, SameVec<T> b, SameVec<T> c) {
  VARIATE_BY_PARTS(Vec<T>, native::NegMulAdd(a.part[i], b.part[i], c.part[i]));
}
// The upper 32 bits of the product.
VARIATE_INLINE U32 MulHigh(U32 a, U32 b) { VARIATE_BY_PARTS(U32, native::MulHigh(a.part[i], b.part[i])); }
// The full product of the operands' lower 32 bits.
template <class T>
VARIATE_INLINE Vec<T> MulLowHalves(Vec<T> a, SameVec<T> b) {
  VARIATE_BY_PARTS(Vec<T>, native::MulLowHalves(a.part[i], b.part[i]));
}
template <class T>
VARIATE_INLINE Vec<T> Xor3(Vec<T> a, SameVec<T> b, SameVec<T> c) {
  VARIATE_BY_PARTS(Vec<T>, native::Xor3(a.part[i], b.part[i], c.part[i]));
}
template <int kBits, class T>
VARIATE_INLINE Vec<T> ShiftLeft(Vec<T> x) {
  VARIATE_BY_PARTS(Vec<T>, native::ShiftLeft<kBits>(x.part[i]));
}
template <int kBits, class T>
VARIATE_INLINE Vec<T> ShiftRight(Vec<T> x) {
  VARIATE_BY_PARTS(Vec<T>, native::ShiftRight<kBits>(x.part[i]));
}
template <class T>
VARIATE_INLINE Vec<T> operator<<(Vec<T> x, int bits) {
  VARIATE_BY_PARTS(Vec<T>, native::ShiftLeftSame(x.part[i], bits));
}
template <class T>
VARIATE_INLINE Vec<T> operator>>(Vec<T> x, int bits) {
  VARIATE_BY_PARTS(Vec<T>, native::ShiftRightSame(x.part[i], bits));
}

// Masks. Where two widths meet, the second operand takes the first's.

// Lane j's flag in bit j.
template <class U>
VARIATE_INLINE uint32_t ToBitMask(LaneMask<U> mask) {
  const uint32_t lower = native::ToBitMask<U>(mask.part[0]);
  if constexpr (LaneMask<U>::kParts == 2) return lower | native::ToBitMask<U>(mask.part[1]) << kLanes / 2;
  return lower;
}
template <class T>
VARIATE_INLINE Mask<T> FromBitMask(uint32_t bits) {
  VARIATE_BY_PARTS(Mask<T>, native::FromBitMask<Unsigned<T>>(bits >> i * kLanes / 2));
}
template <class T, class U>
VARIATE_INLINE Mask<T> ConvertMask(LaneMask<U> mask) {
  if constexpr (sizeof(T) == sizeof(U)) {
    return mask;
  } else {
    return FromBitMask<T>(ToBitMask(mask));
  }
}
template <class U>
VARIATE_INLINE LaneMask<U> operator!(LaneMask<U> mask) {
  VARIATE_BY_PARTS(LaneMask<U>, native::Not(mask.part[i]));
}
template <class U, class V>
VARIATE_INLINE LaneMask<U> operator&(LaneMask<U> a, LaneMask<V> b) {
  const auto other = ConvertMask<U>(b);
  VARIATE_BY_PARTS(LaneMask<U>, native::And(a.part[i], other.part[i]));
}
template <class U, class V>
VARIATE_INLINE LaneMask<U> operator|(LaneMask<U> a, LaneMask<V> b) {
  const auto other = ConvertMask<U>(b);
  VARIATE_BY_PARTS(LaneMask<U>, native::Or(a.part[i], other.part[i]));
}
template <class U>
VARIATE_INLINE bool Any(LaneMask<U> mask) {
  if constexpr (LaneMask<U>::kParts == 2) return !native::None<U>(native::Or(mask.part[0], mask.part[1]));
  return !native::None<U>(mask.part[0]);
}
template <class U>
VARIATE_INLINE bool All(LaneMask<U> mask) {
  return !Any(!mask);
}
template <class U, class T>
VARIATE_INLINE Vec<T> Select(LaneMask<U> mask, Vec<T> yes, SameVec<T> no) {
  const auto flags = ConvertMask<T>(mask);
  VARIATE_BY_PARTS(Vec<T>, native::Select(flags.part[i], yes.part[i], no.part[i]));
}
template <class U, class T>
VARIATE_INLINE Vec<T> Select(LaneMask<U> mask, std::type_identity_t<T> yes, Vec<T> no) {
  return Select(mask, Vec<T>(yes), no);
}

// Single lanes, for work that is rare or has no vector form.

template <class T>
struct LaneValues {
  VARIATE_INLINE explicit LaneValues(Vec<T> x) { Store(x, at); }
  T at[kLanes];
};
template <class T>
VARIATE_INLINE T GetFirstLane(Vec<T> x) {
  return LaneValues<T>(x).at[0];
}

#undef VARIATE_BINARY
#undef VARIATE_UNARY
#undef VARIATE_BY_PARTS

}  // namespace variate::VARIATE_TARGET
