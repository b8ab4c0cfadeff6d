#pragma once

#include "core/algorithms/tensorflow/samplers.h"
#include "core/distributions/gamma.h"
#include "core/math/pow.h"

namespace variate::VARIATE_TARGET {

// One element's doubles. Normals and uniforms each have a buffer of two, which refills from the
// element's next unread block and gives its second value first. Lanes that are not `active` consume none.
class GammaDraws {
 public:
  using Lanes = Mask<double>;
  static constexpr uint64_t kBlocksPerElement = 256;

  VARIATE_INLINE GammaDraws(const StreamKey& key, U64 position)
      : key_(key),
        next_block_(position * kBlocksPerElement),
        normals_{0, FromBitMask<double>(0)},
        uniforms_(normals_) {}

  VARIATE_INLINE F64 Normal(Lanes active) { return Take<true>(normals_, active); }
  VARIATE_INLINE F64 Uniform(Lanes active) { return Take<false>(uniforms_, active); }

 private:
  struct Buffer {
    F64 value;
    Lanes full;
  };

  template <bool kNormal>
  VARIATE_INLINE F64 Take(Buffer& buffer, Lanes active) {
    const Lanes refilled = active & !buffer.full;
    F64 value = buffer.value;
    if (Any(refilled)) {
      const Cell<uint64_t> bits = BitsSource<uint64_t>::SplitBlock(GenerateStreamBlock(key_, next_block_));
      F64 first = TensorFlowStreamLayout::Unit(bits.value[0]);
      F64 second = TensorFlowStreamLayout::Unit(bits.value[1]);
      if constexpr (kNormal) {
        const SineAndCosine<double> pair = TensorFlowStreamLayout::Normals(first, second);
        first = pair.sine;
        second = pair.cosine;
      }
      value = Select(refilled, second, value);
      buffer.value = Select(refilled, first, buffer.value);
      next_block_ = Select(refilled, next_block_ + 1, next_block_);
    }
    buffer.full = refilled | (buffer.full & !active);
    return value;
  }

  const StreamKey& key_;
  U64 next_block_;
  Buffer normals_;
  Buffer uniforms_;
};

// Marsaglia and Tsang (2000), "A simple method for generating gamma variables", always in double.
// An alpha of 1 is an exponential.
class GammaByTensorFlow {
 public:
  VARIATE_INLINE explicit GammaByTensorFlow(F64 alpha)
      : alpha_(alpha), d_(alpha + Select(alpha < 1, F64(2.0 / 3), -1.0 / 3)), c_(1.0 / 3 / Sqrt(d_)) {}

  VARIATE_OUTLINE F64 Draw(const StreamKey& key, U64 position) const {
    GammaDraws draws(key, position);
    const auto exponential = alpha_ == 1;
    F64 result = 0;
    auto pending = !exponential;
    for (uint32_t attempt = 0; attempt < kMaxAttempts && Any(pending); ++attempt) {
      const F64 x = draws.Normal(pending);
      const F64 root = MulAdd(c_, x, 1);
      const F64 v = root * root * root;
      const auto tested = pending & (root > 0);
      const F64 u = draws.Uniform(tested);
      auto accepted = tested & (u < 1 - 0.0331 * (x * x) * (x * x));
      if (Any(tested & !accepted)) {
        accepted = accepted | (tested & ((u == 0) | (Log(u) < 0.5 * x * x + d_ * (1 - v + Log(v)))));
      }
      result = Select(accepted, d_ * v, result);
      pending = pending & !accepted;
    }

    const auto boosted = alpha_ < 1;
    if (!Any(boosted | exponential)) return result;
    const F64 u = draws.Uniform(boosted | exponential);
    if (Any(boosted)) {
      const F64 boost = Select(u == 0, 0, FlushSubnormal(Pow(u, Min(1 / alpha_, 0x1p1000))));
      result = Select(boosted, result * boost, result);
    }
    return Any(exponential) ? Select(exponential, -Log(1 - u), result) : result;
  }

 private:
  F64 alpha_, d_, c_;
};

// TensorFlow divides by beta, which is 1 / scale, and clamps to the smallest normal number.
struct TensorFlowGamma {
  static constexpr double kNanoseconds = 7;
  static constexpr const DistributionInfo& kInfo = Gamma::kInfo;
  static constexpr bool kIsPositional = true;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckJointCondition(CheckFiniteInDType(args, Gamma::kAlpha, validator) > 0, Gamma::kAlpha,
                                  "must be positive in the dtype");
    const F64 beta = AsDType(args, 1 / validator.CheckFinite(args, Gamma::kScale));
    validator.CheckJointCondition((beta > 0) & IsFinite(beta), Gamma::kScale,
                                  "must have a reciprocal, TensorFlow's beta, that is finite and above 0 in the dtype");
  }

  template <class T>
  struct Sampler {
    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : math(args),
          standard(Cast<double>(math.From(args.GetReal(Gamma::kAlpha)))),
          beta(math.From(1 / args.GetReal(Gamma::kScale))) {}

    VARIATE_INLINE Vec<T> Draw(const StreamKey& key, U64 position) const {
      return math.Output(Max(math.Round(math.From(standard.Draw(key, position)) / beta), math.smallest_normal()));
    }

    Arithmetic<T> math;
    GammaByTensorFlow standard;
    Vec<T> beta;
  };
};

}  // namespace variate::VARIATE_TARGET
