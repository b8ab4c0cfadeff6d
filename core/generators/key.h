#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "variate/spec.h"

namespace variate {

// In the order of WordSourceList.
enum class Generator : uint8_t { kPhilox, kAes, kSobol, kAntithetic };

// Whether the generator's rows are the points of a design, and its element indices their dimensions.
constexpr bool HasPoints(Generator generator) { return generator >= Generator::kSobol; }

// Identifies a stream of random words. The generator defines what the 128 bits mean.
struct StreamKey {
  uint32_t words[4];
  Generator generator = Generator::kPhilox;
  // The generator's constants, in the memory of the device that runs it: AES's round keys, or Sobol's direction
  // numbers. The stream reads the first `table_width` words of each of its rows.
  uint8_t table_row_count = 0;
  uint16_t table_width = 0;
  uint16_t table_stride = 0;
  const uint32_t* table = nullptr;
};

// What distinguishes a row's stream from its stage's: `low` is XORed into the key's first two words, and `high`
// into the others. A row number has only `low`. With per-row keys, the stage's key is zero.
struct RowId {
  uint64_t low;
  uint64_t high;
};

constexpr StreamKey ApplyRowId(StreamKey key, const RowId& id) {
  key.words[0] ^= static_cast<uint32_t>(id.low);
  key.words[1] ^= static_cast<uint32_t>(id.low >> 32);
  key.words[2] ^= static_cast<uint32_t>(id.high);
  key.words[3] ^= static_cast<uint32_t>(id.high >> 32);
  return key;
}

// The inverse: the id that makes this key from zero.
constexpr RowId ToRowId(const StreamKey& key) {
  return {uint64_t{key.words[1]} << 32 | key.words[0], uint64_t{key.words[3]} << 32 | key.words[2]};
}

struct StreamName {
  std::string_view algorithm;  // Empty for v1.
  const Seed& seed;
  std::span<const PathStep> path;
  std::string_view distribution;
  int precision;  // 32 or 64 for floats, otherwise 0.
};

// The first 16 bytes of a SHA-256 of the name.
StreamKey DeriveKey(const StreamName& name);

// An unfinished SHA-256. The last incomplete word of `block` holds its bytes at the low end.
struct PartialHash {
  uint32_t state[8];
  uint32_t block[16];
  uint64_t length;
};

// The same hash, to which each row appends its own steps.
PartialHash HashPrefix(const StreamName& name);

}  // namespace variate
