#include "variate/catalogue.h"

#include <ranges>
#include <vector>

#include "core/algorithms/algorithm.h"

namespace variate {

std::span<const std::string_view> Algorithms() {
  static const auto& names =
      *new std::vector(std::from_range, ListAlgorithms() | std::views::transform(&Algorithm::name));
  return names;
}

std::string_view Version() { return VARIATE_VERSION; }

}  // namespace variate
