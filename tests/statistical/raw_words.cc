// Writes a generator's 32-bit words to standard output indefinitely, for dieharder. ALGORITHM is v1 or aes:
//   raw_words ALGORITHM stream      one tensor's elements in order
//   raw_words ALGORITHM seeds       the first block of seeds 0, 1, 2, ...
//   raw_words ALGORITHM steps       the first block of paths [0], [1], [2], ... under one seed
//   raw_words ALGORITHM attempts    the blocks of attempts 0 to 15 of element 0, then of element 1, ...

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "core/generators/word_source.h"
#include "variate/plan.h"

namespace variate::scalar {
namespace {

constexpr int64_t kBatch = 1 << 14;

// Calls fill(first, words) for each batch, until the reader closes the pipe.
template <class Fill>
int WriteBatches(Fill fill) {
  std::vector<uint32_t> words(kBatch);
  for (int64_t first = 0;; first += kBatch) {
    fill(first, words.data());
    if (std::fwrite(words.data(), sizeof(uint32_t), kBatch, stdout) != kBatch) return 0;
  }
}

template <class GetBlock>
int WriteBlocks(GetBlock get_block) {
  return WriteBatches([&](int64_t first, uint32_t* words) {
    for (int64_t number = first / 4; number < (first + kBatch) / 4; ++number) {
      for (const U32 word : get_block(number).word) *words++ = GetFirstLane(word);
    }
  });
}

// The stream keys of one seed, as `integers` derives them.
class SeedKeys {
 public:
  SeedKeys(bool is_aes, int64_t seed) : is_aes_(is_aes), seed_(Integer(seed)) {
    if (is_aes_) ExpandAesKeyFor(kInstructionSet)(DeriveKey({"aes", seed_, {}, "key", 0}).words, round_keys_);
  }

  // The result refers to this object.
  StreamKey DeriveStreamKey(std::span<const PathStep> path = {}) const {
    StreamKey key = DeriveKey({is_aes_ ? "aes" : "", seed_, path, "integers", 0});
    if (is_aes_) {
      key.generator = Generator::kAes;
      key.table = round_keys_;
    }
    return key;
  }

 private:
  static inline const InstructionSet kInstructionSet = GetSupportedInstructionSets().front();

  bool is_aes_;
  Seed seed_;
  uint32_t round_keys_[kAesRoundKeyWords] = {};
};

int Run(const std::string& algorithm, std::string_view source) {
  const bool is_aes = algorithm == "aes";
  const SeedKeys keys(is_aes, 0);
  if (!is_aes && algorithm != "v1") source = {};
  if (source == "stream") {
    const Plan plan = Plan::Create({.distribution = "integers",
                                    .parameters = {{"high", Integer(int64_t{1} << 32)}},
                                    .shape = {int64_t{1} << 60},
                                    .dtype = DType::kUint32,
                                    .seed = Integer(0),
                                    .algorithm = algorithm})
                          .value();
    return WriteBatches([&](int64_t first, uint32_t* words) { plan.Fill(first, kBatch, words); });
  }
  if (source == "seeds") {
    return WriteBlocks(
        [&](int64_t seed) { return GenerateBlock(SeedKeys(is_aes, seed).DeriveStreamKey(), {0, 0}, 0, 0); });
  }
  if (source == "steps") {
    return WriteBlocks([&](int64_t step) {
      const PathStep path[] = {Integer(step)};
      return GenerateBlock(keys.DeriveStreamKey(path), {0, 0}, 0, 0);
    });
  }
  if (source == "attempts") {
    return WriteBlocks([key = keys.DeriveStreamKey()](uint64_t number) {
      return GenerateBlock(key, {0, number / 16}, 0, number % 16);
    });
  }
  std::fputs("usage: raw_words v1|aes stream|seeds|steps|attempts\n", stderr);
  return 2;
}

}  // namespace
}  // namespace variate::scalar

int main(int argc, char** argv) {
  return argc == 3 ? variate::scalar::Run(argv[1], argv[2]) : variate::scalar::Run("", "");
}
