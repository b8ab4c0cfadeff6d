#pragma once

#include <chrono>

namespace variate::server {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

constexpr double ToSeconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
constexpr double ToNanoseconds(Duration duration) { return std::chrono::duration<double, std::nano>(duration).count(); }

}  // namespace variate::server
