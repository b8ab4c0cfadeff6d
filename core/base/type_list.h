#pragma once

#include <type_traits>

namespace variate {

template <class... Types>
struct TypeList {
  static constexpr int kSize = sizeof...(Types);

  template <class... More>
  using Append = TypeList<Types..., More...>;

  template <class T>
    requires(std::is_same_v<T, Types> || ...)
  static constexpr int kIndexOf = [] {
    int index = 0;
    static_cast<void>(((std::is_same_v<T, Types> || (++index, false)) || ...));
    return index;
  }();
};

}  // namespace variate
