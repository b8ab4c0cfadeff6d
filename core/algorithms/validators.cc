#include "core/algorithms/samplers.h"
#include "core/request/argument_tile.h"

namespace variate::VARIATE_TARGET {

const ElementValidator& GetElementValidator(int sampler) {
  return *[]<class... Types>(TypeList<Types...>) {
    static constexpr const ElementValidator* kValidators[] = {&kElementValidator<Types>...};
    return kValidators;
  }(SamplerList())[sampler];
}

}  // namespace variate::VARIATE_TARGET
