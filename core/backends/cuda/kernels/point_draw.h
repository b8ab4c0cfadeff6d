#pragma once

#include "core/backends/cuda/kernels/first_attempts.h"

namespace variate::VARIATE_TARGET {

// A thread keeps its sampler, its dimension's scramble and its last Sobol coordinate in registers.
template <class Distribution, class T>
struct PointDraw {
  using Args = PointDrawArgs;
  using Sampler = typename Distribution::template Sampler<T>;

  struct Shared {
    OctaveTable octaves;
  };

  VARIATE_DEVICE_OUTLINE static Vec<T> Retry(const Sampler sampler, const StreamKey key, const ElementIndex element) {
    return DrawElement(sampler, key, element);
  }

  VARIATE_DEVICE static void Run(const Args& args, Shared& shared, int64_t block) {
    if constexpr (std::is_same_v<T, float>) shared.octaves.Build();
    SyncBlock();
    const ElementArgs& elements = args.draw.elements;
    const StreamKey key = elements.keys.key;
    Arguments arguments(args.draw.settings);
    VARIATE_UNROLL
    for (int p = 0; p < kParameterCount<Distribution>; ++p) arguments.bits[p] = args.draw.parameters[p].scalar;
    const Sampler sampler(arguments);

    const uint32_t thread = static_cast<uint32_t>(block) * kBlockThreads + GetThreadIndex();
    const uint32_t stripe_size = args.width * args.stripe_points;
    const uint32_t row =
        thread / stripe_size * args.stripe_points * Args::kPointsPerThread + thread % stripe_size / args.width;
    const uint32_t column = thread % args.width;
    const int64_t dimension = args.first_dimension + column;
    int64_t element = (elements.runs.first_element / args.width + row) * args.width + column;
    // Unsigned, since a thread may lie past the last point.
    uint64_t point = args.first_point + uint64_t{row} * args.point_step;

    const bool is_sobol = key.generator == Generator::kSobol;
    const Block seeds =
        is_sobol ? SobolSource::GenerateScrambleSeeds(key, {0, static_cast<uint64_t>(dimension)}) : Block{{0, 0, 0, 0}};
    U32 coordinate = 0;
    uint32_t previous = key.words[0];
    VARIATE_NO_UNROLL
    for (int i = 0; i < Args::kPointsPerThread && element < args.end_element;
         ++i, element += stripe_size, point += uint64_t{args.stripe_points} * args.point_step) {
      if (element < elements.runs.first_element) continue;
      const ElementIndex index = {point, static_cast<uint64_t>(dimension)};
      bool needs_retry = false;
      FirstAttemptWords<Sampler::kWords, T> words = {{}, &needs_retry, &shared.octaves};
      VARIATE_UNROLL
      for (int k = 0; k < Sampler::kWords; ++k) {
        if (!is_sobol) {
          words.word[k] = AntitheticSource::GenerateFirstWord(key, index, k);
        } else if (k > 0) {
          words.word[k] = SobolSource::GenerateFirstWord(key, index, k);
        } else {
          coordinate = coordinate ^ SobolSource::GetDifference(key, previous ^ static_cast<uint32_t>(point), dimension);
          previous = static_cast<uint32_t>(point);
          words.word[0] = ScrambleDigits(coordinate, seeds);
        }
      }
      const Vec<T> value = DrawFirstAttempt(sampler, words);
      WriteValue(elements.out, element, needs_retry ? Retry(sampler, key, index) : value);
    }
  }
};

}  // namespace variate::VARIATE_TARGET
