#include "server/transport/request_parser.h"

#include <memory>
#include <utility>

#include "server/transport/call.h"
#include "server/transport/message_parsing.h"
#include "server/transport/slice.h"

namespace variate::server {
namespace {

// A request of at most this size is parsed on the event loop, and its memory is reserved afterwards.
constexpr size_t kMaxSmallRequestBytes = 32 * kKiB;

}  // namespace

void RequestParser::Parse(const google::protobuf::Message& type, Handler& handler) {
  if (request_) {
    arena_.Reset();
    call_.memory().Release(std::exchange(reserved_bytes_, 0));
  }
  request_ = type.New(&arena_);
  is_large_ = buffer_.Length() > kMaxSmallRequestBytes;
  is_large_ ? ParseLargeRequest(handler) : ParseSmallRequest(handler);
}

void RequestParser::ParseSmallRequest(Handler& handler) {
  const grpc::Slice bytes = FlattenBuffer(buffer_);
  const absl::Status status = ParseMessage({bytes.begin(), bytes.size()}, *request_);
  reserved_bytes_ = static_cast<int64_t>(arena_.SpaceAllocated() + bytes.size());
  if (call_.memory().ReserveOrReject(reserved_bytes_)) Dispatch(status, handler);
}

// Two representations exist at a time: the transport's slices and the flat bytes, then those and the message.
// It never waits for memory, since the request would be held outside the budget meanwhile.
void RequestParser::ParseLargeRequest(Handler& handler) {
  const auto length = static_cast<int64_t>(buffer_.Length());
  if (!call_.memory().ReserveOrReject(2 * length)) return;

  struct State {
    grpc::Slice bytes;
    absl::StatusOr<int64_t> parsed_bytes;
    absl::Status status;
  };
  const auto state = std::make_shared<State>();
  const auto measure = [this, state] {
    state->bytes = FlattenBuffer(buffer_);
    state->parsed_bytes = EstimateParsedBytes({state->bytes.begin(), state->bytes.size()}, *request_->GetDescriptor());
  };
  const auto parse = [this, state] {
    const grpc::Slice bytes = std::move(state->bytes);
    state->status = ParseMessage({bytes.begin(), bytes.size()}, *request_);
  };
  const auto dispatch = [this, state, length, &handler] {
    call_.memory().Release(length);
    Dispatch(state->status, handler);
  };
  call_.executor().RunBlocking(measure, [this, state, length, parse, dispatch] {
    if (!state->parsed_bytes.ok()) return call_.Finish(state->parsed_bytes.status());
    reserved_bytes_ = *state->parsed_bytes;
    if (call_.memory().ReserveOrReject(reserved_bytes_ - length)) call_.executor().RunBlocking(parse, dispatch);
  });
}

void RequestParser::Dispatch(const absl::Status& parse_status, Handler& handler) {
  parse_status.ok() ? handler.OnRequest(*request_) : call_.Finish(parse_status);
}

}  // namespace variate::server
