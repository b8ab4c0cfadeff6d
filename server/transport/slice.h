#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/slice.h>

#include <string>

// gRPC aborts if one of its allocations fails. These functions throw std::bad_alloc instead.
namespace variate::server {

grpc::Slice MakeOwningSlice(std::string bytes);

// Moves the contents of `buffer` into one contiguous slice.
grpc::Slice FlattenBuffer(grpc::ByteBuffer& buffer);

}  // namespace variate::server
