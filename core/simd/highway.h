#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/simd/target.h"
#include "hwy/highway.h"

// The operations of scalar.h on Highway's vectors, with the same result in every lane.
namespace variate::VARIATE_TARGET {

static_assert(HWY_NATIVE_FMA, "A target that cannot fuse multiply-add must use the scalar lanes");

inline constexpr int kLanes = HWY_MAX_BYTES / 4;

namespace native {

namespace hn = hwy::HWY_NAMESPACE;

// Every type has kLanes lanes, so 64-bit values take two registers.
template <class T>
inline constexpr int kParts = sizeof(T) / 4;
template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Register = hn::Vec<Tag<T>>;
template <class T>
using Flags = hn::Mask<Tag<hwy::MakeUnsigned<T>>>;
template <class V>
using Lane = hn::TFromV<V>;

using hn::Abs, hn::Add, hn::Div, hn::Floor, hn::Mul, hn::MulAdd, hn::Neg, hn::NegMulAdd, hn::Sqrt, hn::Sub;
using hn::And, hn::Not, hn::Or, hn::Xor, hn::Xor3;
using hn::ShiftLeft, hn::ShiftLeftSame, hn::ShiftRight, hn::ShiftRightSame;

template <class T>
VARIATE_INLINE Register<T> Broadcast(T x) {
  return hn::Set(Tag<T>(), x);
}
template <class T>
VARIATE_INLINE Register<T> Read(const void* from) {
  return hn::BitCast(Tag<T>(), hn::LoadU(Tag<uint8_t>(), static_cast<const uint8_t*>(from)));
}
template <class T>
VARIATE_INLINE Register<T> Iota(T first) {
  static constexpr T kSteps[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return hn::Add(Broadcast(first), Read<T>(kSteps));
}
template <class V>
VARIATE_INLINE void Write(V x, void* to) {
  hn::StoreU(hn::BitCast(Tag<uint8_t>(), x), Tag<uint8_t>(), static_cast<uint8_t*>(to));
}
VARIATE_INLINE Register<uint32_t> ReadHalves(const void* from) {
  const hn::Rebind<uint16_t, Tag<uint32_t>> narrow;
  const hn::Repartition<uint8_t, decltype(narrow)> bytes;
  return hn::PromoteTo(Tag<uint32_t>(), hn::BitCast(narrow, hn::LoadU(bytes, static_cast<const uint8_t*>(from))));
}
template <class To>
VARIATE_INLINE void WriteLowBits(Register<uint32_t> x, void* to) {
  const hn::Rebind<To, Tag<uint32_t>> narrow;
  const hn::Repartition<uint8_t, decltype(narrow)> bytes;
  hn::StoreU(hn::BitCast(bytes, hn::TruncateTo(narrow, x)), bytes, static_cast<uint8_t*>(to));
}
template <class V>
VARIATE_INLINE void WriteInterleaved(V a, V b, Lane<V>* to) {
  hn::StoreInterleaved2(a, b, hn::DFromV<V>(), to);
}
template <class V>
VARIATE_INLINE void WriteInterleaved(V a, V b, V c, V d, Lane<V>* to) {
  hn::StoreInterleaved4(a, b, c, d, hn::DFromV<V>(), to);
}
template <class T, class V>
VARIATE_INLINE Register<T> Gather(const T* from, V index) {
#if HWY_TARGET == HWY_AVX2
  // AVX2's gather is no faster than these loads, and QEMU 7.2 computes it wrongly if its index is in ymm4.
  using Indices [[gnu::vector_size(32)]] = hwy::MakeSigned<T>;
  using Values [[gnu::vector_size(32)]] = T;
  const auto indices = reinterpret_cast<Indices>(index.raw);
  return [&]<size_t... kIndices>(std::index_sequence<kIndices...>) VARIATE_INLINE_LAMBDA {
    return Register<T>{reinterpret_cast<decltype(Register<T>::raw)>(Values{from[indices[kIndices]]...})};
  }(std::make_index_sequence<32 / sizeof(T)>());
#else
  return hn::GatherIndex(Tag<T>(), from, hn::BitCast(Tag<hwy::MakeSigned<T>>(), index));
#endif
}
template <int kEntries>
VARIATE_INLINE Register<float> Lookup(const float* table, Register<uint32_t> index) {
#if HWY_ARCH_X86
  // The permute ignores an index's upper bits.
  using Indices = decltype(hn::IndicesFromVec(Tag<float>(), index));
  const auto first = hn::TableLookupLanes(Read<float>(table), Indices{index.raw});
  if constexpr (kEntries == kLanes) return first;
  const auto second = hn::TableLookupLanes(Read<float>(table + 8), Indices{index.raw});
  return hn::IfNegativeThenElse(hn::BitCast(Tag<float>(), hn::ShiftLeft<28>(index)), second, first);
#else
  const uint32x4_t bytes = vmlaq_n_u32(vdupq_n_u32(0x03020100), vandq_u32(index.raw, vdupq_n_u32(15)), 0x04040404);
  const uint8x16x4_t entries = vld1q_u8_x4(reinterpret_cast<const uint8_t*>(table));
  return Register<float>(vreinterpretq_f32_u8(vqtbl4q_u8(entries, vreinterpretq_u8_u32(bytes))));
#endif
}

template <class To, class V>
VARIATE_INLINE Register<To> Reinterpret(V x) {
  return hn::BitCast(Tag<To>(), x);
}
template <class To, class V>
VARIATE_INLINE Register<To> Convert(V x) {
  if constexpr (std::is_integral_v<To> == std::is_integral_v<Lane<V>>) {
    return Reinterpret<To>(x);
  } else {
    return hn::ConvertTo(Tag<To>(), x);
  }
}
template <class To, int kPart, class V>
VARIATE_INLINE Register<To> Widen(V x) {
  const hn::Half<hn::DFromV<V>> half;
  if constexpr (kPart == 0) {
    return hn::PromoteTo(Tag<To>(), hn::LowerHalf(half, x));
  } else {
    return hn::PromoteTo(Tag<To>(), hn::UpperHalf(half, x));
  }
}
template <class To, class V>
VARIATE_INLINE Register<To> Narrow(V lower, V upper) {
  if constexpr (std::is_integral_v<To>) {
    return hn::ConcatEven(Tag<To>(), Reinterpret<To>(upper), Reinterpret<To>(lower));
  } else {
    const hn::Half<Tag<To>> half;
    return hn::Combine(Tag<To>(), hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
  }
}

template <class V>
VARIATE_INLINE Flags<Lane<V>> Equal(V a, V b) {
  return hn::RebindMask(Tag<hwy::MakeUnsigned<Lane<V>>>(), hn::Eq(a, b));
}
template <class V>
VARIATE_INLINE Flags<Lane<V>> Less(V a, V b) {
  return hn::RebindMask(Tag<hwy::MakeUnsigned<Lane<V>>>(), hn::Lt(a, b));
}
template <class V>
VARIATE_INLINE Flags<Lane<V>> LessOrEqual(V a, V b) {
  if constexpr (std::is_integral_v<Lane<V>>) {
    return hn::Not(Less(b, a));
  } else {
    return hn::RebindMask(Tag<hwy::MakeUnsigned<Lane<V>>>(), hn::Le(a, b));
  }
}
template <class V>
VARIATE_INLINE V Select(Flags<Lane<V>> flags, V yes, V no) {
  return hn::IfThenElse(hn::RebindMask(hn::DFromV<V>(), flags), yes, no);
}

// x86 defines its minimum as `a < b ? a : b`. Arm's differs on NaN and signed zeros.
template <class V>
VARIATE_INLINE V Min(V a, V b) {
  return HWY_ARCH_X86 ? hn::Min(a, b) : Select(Less(a, b), a, b);
}
template <class V>
VARIATE_INLINE V Max(V a, V b) {
  return HWY_ARCH_X86 ? hn::Max(a, b) : Select(Less(b, a), a, b);
}

VARIATE_INLINE Register<uint64_t> MulLowHalves(Register<uint64_t> a, Register<uint64_t> b) {
  return hn::MulEven(Reinterpret<uint32_t>(a), Reinterpret<uint32_t>(b));
}
VARIATE_INLINE Register<uint32_t> MulHigh(Register<uint32_t> a, Register<uint32_t> b) {
  const auto even = hn::ShiftRight<32>(hn::MulEven(a, b));
  const auto odd =
      MulLowHalves(hn::ShiftRight<32>(Reinterpret<uint64_t>(a)), hn::ShiftRight<32>(Reinterpret<uint64_t>(b)));
  return hn::OddEven(Reinterpret<uint32_t>(odd), Reinterpret<uint32_t>(even));
}

VARIATE_INLINE Register<uint32_t> ReverseBits(Register<uint32_t> x) {
  alignas(16) static constexpr uint8_t kBytes[] = {3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12};
  alignas(16) static constexpr uint8_t kNibbles[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
  const auto load = [](const uint8_t* table)
                        VARIATE_INLINE_LAMBDA { return Reinterpret<uint32_t>(hn::LoadDup128(Tag<uint8_t>(), table)); };
  const auto mask = Broadcast(0x0F0F0F0FU);
  x = hn::TableLookupBytes(x, load(kBytes));
  return hn::Or(hn::TableLookupBytes(hn::ShiftLeft<4>(load(kNibbles)), hn::And(x, mask)),
                hn::TableLookupBytes(load(kNibbles), hn::And(hn::ShiftRight<4>(x), mask)));
}

template <class T>
VARIATE_INLINE bool None(Flags<T> flags) {
  return hn::AllFalse(Tag<T>(), flags);
}
template <class T>
VARIATE_INLINE uint32_t ToBitMask(Flags<T> flags) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(Tag<T>(), flags, bytes);
  return bytes[0] | uint32_t{bytes[1]} << 8;
}
template <class T>
VARIATE_INLINE Flags<T> FromBitMask(uint32_t bits) {
  const uint8_t bytes[8] = {static_cast<uint8_t>(bits), static_cast<uint8_t>(bits >> 8)};
  return hn::LoadMaskBits(Tag<T>(), bytes);
}

// Compressing in a register avoids the store form of the instruction, which is slow on Zen 4.
// Without the instruction, Highway 1.0 copies a table to the stack on every call.
VARIATE_INLINE int WriteCompressed(Flags<uint32_t> flags, Register<uint32_t> x, uint32_t* to) {
  if constexpr (kLanes == 16) {
    Write(hn::Compress(x, flags), to);
  } else {
    static constexpr auto kOrders = [] {
      std::array<std::array<uint8_t, kLanes>, 1 << std::min(kLanes, 8)> orders = {};
      for (size_t bits = 0; bits < orders.size(); ++bits) {
        for (int lane = 0, chosen = 0; lane < kLanes; ++lane) {
          if ((bits >> lane & 1) != 0) orders[bits][chosen++] = static_cast<uint8_t>(lane);
        }
      }
      return orders;
    }();
    const auto order = hn::LoadU(hn::Rebind<uint8_t, Tag<uint32_t>>(), kOrders[ToBitMask<uint32_t>(flags)].data());
    Write(hn::TableLookupLanes(x, hn::IndicesFromVec(Tag<uint32_t>(), hn::PromoteTo(Tag<uint32_t>(), order))), to);
  }
  return static_cast<int>(hn::CountTrue(Tag<uint32_t>(), flags));
}

}  // namespace native
}  // namespace variate::VARIATE_TARGET
