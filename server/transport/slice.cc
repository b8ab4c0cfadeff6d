#include "server/transport/slice.h"

#include <utility>
#include <vector>

namespace variate::server {

grpc::Slice MakeOwningSlice(std::string bytes) {
  auto* const owner = new std::string(std::move(bytes));
  return {owner->data(), owner->size(), [](void* opaque) { delete static_cast<std::string*>(opaque); }, owner};
}

grpc::Slice FlattenBuffer(grpc::ByteBuffer& buffer) {
  grpc::Slice flat;
  if (!buffer.TrySingleSlice(&flat).ok()) {
    std::string bytes;
    bytes.reserve(buffer.Length());
    std::vector<grpc::Slice> slices;
    static_cast<void>(buffer.Dump(&slices));  // Fails only for a buffer without a message.
    for (const grpc::Slice& slice : slices) bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
    flat = MakeOwningSlice(std::move(bytes));
  }
  buffer.Clear();
  return flat;
}

}  // namespace variate::server
