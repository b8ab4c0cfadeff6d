#include "variate/catalogue.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/distributions/all.h"

namespace variate {

std::span<const DistributionInfo> Distributions() {
  return []<class... Types>(TypeList<Types...>) {
    static constexpr DistributionInfo kInfos[] = {Types::kInfo...};
    return std::span(kInfos);
  }(scalar::DistributionList());
}

absl::StatusOr<const DistributionInfo*> FindDistribution(std::string_view name) {
  const std::span<const DistributionInfo> all = Distributions();
  auto found = std::ranges::find(all, name, &DistributionInfo::name);
  if (found == all.end()) {
    found = std::ranges::find_if(all, [&](const auto& info) { return MatchesName(name, info.name); });
  }
  if (found != all.end()) return &*found;
  return InvalidArgumentError("distribution", Quote(name), "must be one of " + JoinNames(all, &DistributionInfo::name));
}

}  // namespace variate
