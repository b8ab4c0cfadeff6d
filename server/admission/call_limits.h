#pragma once

#include <cstdint>

// Per-call limits, in addition to the engine's. GetServerInfo reports these.
namespace variate::server {

inline constexpr int64_t kKiB = 1 << 10;
inline constexpr int64_t kMiB = 1 << 20;

inline constexpr int64_t kMaxRequestBytes = 257 * kMiB;  // 256 MiB of parameters, plus 1 MiB for the other fields.
inline constexpr int64_t kMaxRequestMessages = 1 << 20;  // Nested ones, such as path steps.
inline constexpr int64_t kMaxReplyBytes = 4 * kMiB;      // gRPC clients' default receive limit.
inline constexpr int kMaxBatchRequests = 8192;

// Estimated time on one core, for Sample and SampleBatch. Flow control bounds the work of a stream.
inline constexpr int kMaxCallSeconds = 600;

}  // namespace variate::server
