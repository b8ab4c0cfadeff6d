#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "variate/element.h"
#include "variate/spec.h"

namespace variate {

// Returns a value for Spec::keys, from a range of strings, of integers, of PathSteps or of Keys.
template <std::ranges::input_range Range>
std::shared_ptr<const Keys> MakeKeys(Range&& range) {
  using Item = std::ranges::range_value_t<Range>;
  if constexpr (std::integral<Item>) {
    return std::make_shared<const Keys>(Array::Of(DTypeOf<Item>(), std::ranges::to<std::vector<Stored<Item>>>(range)));
  } else {
    std::vector<Key> keys;
    if constexpr (std::ranges::sized_range<Range>) keys.reserve(std::ranges::size(range));
    for (const auto& item : range) {
      if constexpr (std::same_as<Item, Key>) {
        keys.push_back(item);
      } else if constexpr (std::same_as<Item, PathStep>) {
        keys.emplace_back().push_back(item);
      } else {
        keys.emplace_back().emplace_back(std::in_place_type<std::string>, item);
      }
    }
    return std::make_shared<const Keys>(std::move(keys));
  }
}

// MakeKeys({"alice", 42})
inline std::shared_ptr<const Keys> MakeKeys(std::initializer_list<PathStep> steps) {
  return MakeKeys(std::views::all(steps));
}

// MakeKeys({{"path", 12}, {"path", 5}})
inline std::shared_ptr<const Keys> MakeKeys(std::initializer_list<Key> keys) { return MakeKeys(std::views::all(keys)); }

// An integer array of shape [n] or [n, steps].
inline std::shared_ptr<const Keys> MakeKeys(Array array) { return std::make_shared<const Keys>(std::move(array)); }

}  // namespace variate
