#pragma once

#include <string_view>

#include "core/simd/target.h"
#include "variate/spec.h"

// The message whose hash is a stream's key. Each item starts with a tag and has a fixed or stated length, so the
// encoding is injective. A Sink has WriteValue, for little-endian integers, and WriteText.
namespace variate {

template <class Sink>
VARIATE_INLINE void WriteIntegerItem(Sink& sink, uint64_t low_bits, bool is_negative) {
  sink.WriteValue(uint8_t{'i'});
  sink.WriteValue(low_bits);
  sink.WriteValue(uint8_t{is_negative});
}

// A visitor of seeds and path steps.
template <class Sink>
struct ItemWriter {
  void operator()(Integer value) const { WriteIntegerItem(sink, absl::Int128Low64(value), value < 0); }
  void operator()(std::string_view text) const {
    sink.WriteValue(uint8_t{'t'});
    sink.WriteValue(static_cast<uint32_t>(text.size()));
    sink.WriteText(text);
  }
  void operator()(const SeedPair& pair) const {
    sink.WriteValue(uint8_t{'p'});
    (*this)(pair.first);
    (*this)(pair.second);
  }

  Sink& sink;
};

}  // namespace variate
