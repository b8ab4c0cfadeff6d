#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <openssl/sha.h>

#include <array>
#include <limits>
#include <set>

#include "core/generators/word_source.h"
#include "tests/core/requests.h"

namespace variate {
namespace {

using Words = std::array<uint32_t, 4>;

Words Encrypt(Words counter, uint64_t key0, uint64_t key1) {
  scalar::PhiloxCounter counters[] = {{{counter[0], counter[1], counter[2], counter[3]}}};
  scalar::Philox(counters, scalar::PhiloxKey<uint64_t>{key0, key1});
  return {GetFirstLane(counters[0][0]), GetFirstLane(counters[0][1]), GetFirstLane(counters[0][2]),
          GetFirstLane(counters[0][3])};
}

// The known answers that Salmon and others publish with Random123.
TEST(Philox, MatchesKnownAnswerVectors) {
  EXPECT_EQ(Encrypt({0, 0, 0, 0}, 0, 0), (Words{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
  EXPECT_EQ(Encrypt({~0U, ~0U, ~0U, ~0U}, ~0U, ~0U), (Words{0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD}));
  EXPECT_EQ(Encrypt({0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344}, 0xA4093822, 0x299F31D0),
            (Words{0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}));
}

Spec MakeRawWordsSpec(Seed seed, std::vector<PathStep> path = {}) {
  return {"integers", {{"high", 0x1p32}}, {128}, DType::kUint32, std::move(seed), std::move(path)};
}

TEST(Stream, IsPhiloxUnderTheHashOfTheRequest) {
  using namespace std::string_view_literals;
  constexpr std::string_view kMessage =
      "t\x08\0\0\0integers"
      "i\0\0\0\0\0\0\0\0\0"
      "i\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"
      "t\x02\0\0\0ab"sv;
  uint32_t key[8];
  SHA256(reinterpret_cast<const uint8_t*>(kMessage.data()), kMessage.size(), reinterpret_cast<uint8_t*>(key));
  const auto drawn = Draw<uint32_t>(MakeRawWordsSpec(Integer(-2), {"ab"}));
  for (uint32_t i = 0; i < drawn.size(); ++i) {
    EXPECT_EQ(drawn[i], Encrypt({i / 64 * 16 + i % 16, 0, key[2], key[3]}, key[0], key[1])[i / 16 % 4]) << i;
  }
}

TEST(Seeds, ThatDifferInAnyWayGiveDifferentStreams) {
  const Integer max_seed = std::numeric_limits<uint64_t>::max();
  const std::vector<Spec> specs = {
      MakeRawWordsSpec(Integer(0)),
      MakeRawWordsSpec(Integer(42)),
      MakeRawWordsSpec("42"),
      MakeRawWordsSpec(""),
      MakeRawWordsSpec(Integer(-1)),
      MakeRawWordsSpec(max_seed),
      MakeRawWordsSpec(Integer(-1000)),
      MakeRawWordsSpec((Integer(1) << 32) - 1000),
      MakeRawWordsSpec(SeedPair(-1, 5)),
      MakeRawWordsSpec(SeedPair(-1, 6)),
      MakeRawWordsSpec(SeedPair(5, -1)),
      MakeRawWordsSpec(SeedPair(42, 0)),
      MakeRawWordsSpec(Integer(42), {Integer(0)}),
      MakeRawWordsSpec(Integer(42), {"0"}),
      MakeRawWordsSpec(Integer(42), {""}),
      MakeRawWordsSpec("a", {"bc"}),
      MakeRawWordsSpec("ab", {"c"}),
      MakeRawWordsSpec("a", {"b", "c"}),
  };
  std::set<uint32_t> words;
  for (const Spec& spec : specs) std::ranges::copy(Draw<uint32_t>(spec), std::inserter(words, words.end()));
  EXPECT_EQ(words.size(), specs.size() * 128);
}

TEST(Seeds, MissingSeedIsGeneratedAndReplays) {
  Spec spec = MakeRawWordsSpec(Integer(0));
  spec.seed.reset();
  const Plan plan = *Plan::Create(spec);
  std::vector<uint32_t> drawn(plan.size());
  plan.Fill(0, plan.size(), drawn.data());
  EXPECT_EQ(Draw<uint32_t>(plan.spec()), drawn);
  EXPECT_NE(Draw<uint32_t>(spec), drawn);
}

TEST(Seeds, ScaleDoesNotChangeTheStream) {
  std::vector<float> doubled = Draw<float>({"normal", {}, {100}, {}, Integer(1)});
  for (float& value : doubled) value *= 2;
  EXPECT_EQ(Draw<float>({"normal", {{"scale", 2.0}}, {100}, {}, Integer(1)}), doubled);
}

}  // namespace
}  // namespace variate
