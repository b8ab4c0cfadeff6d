#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "client/cpp/command/files.h"
#include "client/cpp/command/options.h"
#include "variate/spec.h"

namespace variate::command {

enum class Format : uint8_t { kText, kCsv, kJson, kNpy, kRaw };

// From --format, or else the file's extension.
Format ChooseFormat(const OutputOptions& options);

// Receives a tensor's bytes in order, in chunks of whole elements.
using Sink = std::function<void(std::span<const std::byte>)>;

// The file is complete once the sink has received every element.
Sink MakeTensorSink(Format format, DType dtype, const Shape& shape, OutputFile& file);

}  // namespace variate::command
