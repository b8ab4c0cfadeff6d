#include "server/methods/reply.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/convert.h"
#include "server/admission/call_limits.h"
#include "server/transport/slice.h"
#include "server/transport/status.h"

namespace variate::server {
namespace {

using google::protobuf::io::CodedOutputStream;
using Response = v1::SampleResponse;
using Chunk = v1::SampleStreamResponse;

static_assert(int{Response::kSeedFieldNumber} == Chunk::kSeedFieldNumber &&
                  int{Response::kAlgorithmFieldNumber} == Chunk::kAlgorithmFieldNumber &&
                  int{Response::kTensorFieldNumber} == Chunk::kTensorFieldNumber,
              "one Body serves both replies");

constexpr size_t kMinZeroCopyBytes = 4096;  // Copying fewer bytes is faster than sending one more slice.
constexpr int kMaxVarintBytes = 10;

// Every field written here has a number below 16, and so a tag of one byte.
size_t GetFieldBytes(size_t length) { return 1 + CodedOutputStream::VarintSize64(length) + length; }

// The field of Tensor whose contents are the engine's own bytes, or 0.
int GetVerbatimField(DType dtype, v1::Encoding encoding) {
  if (encoding == v1::ENCODING_RAW) return v1::Tensor::kDataFieldNumber;
  if (dtype == DType::kFloat32) return v1::Tensor::kFloatValuesFieldNumber;
  if (dtype == DType::kFloat64) return v1::Tensor::kDoubleValuesFieldNumber;
  return dtype == DType::kBool ? v1::Tensor::kBoolValuesFieldNumber : 0;
}

template <class Wide, class Read>
void FillList(google::protobuf::RepeatedField<Wide>& list, int64_t count, Read read) {
  list.Reserve(static_cast<int>(count));
  for (int64_t i = 0; i < count; ++i) list.AddAlreadyReserved(static_cast<Wide>(read(i)));
}

void Transcode(DType dtype, const uint8_t* data, int64_t count, v1::Tensor& tensor) {
  const int size = SizeOf(dtype);
  const int spare_bits = 64 - 8 * size;
  const auto read_unsigned = [&](int64_t i) {
    uint64_t value = 0;
    std::memcpy(&value, data + i * size, size);
    return value;
  };
  if (IsFloat(dtype)) {
    FillList(*tensor.mutable_float_values(), count, [&](int64_t i) { return ElementAsDouble(dtype, data, i); });
  } else if (IsUnsignedInteger(dtype)) {
    FillList(*tensor.mutable_uint_values(), count, read_unsigned);
  } else {
    FillList(*tensor.mutable_int_values(), count,
             [&](int64_t i) { return static_cast<int64_t>(read_unsigned(i) << spare_bits) >> spare_bits; });
  }
}

}  // namespace

bool NeedsTranscoding(DType dtype, v1::Encoding encoding) { return GetVerbatimField(dtype, encoding) == 0; }

int GetMaxEncodedBytesPerElement(DType dtype, v1::Encoding encoding) {
  if (!NeedsTranscoding(dtype, encoding)) return SizeOf(dtype);
  return IsFloat(dtype) ? SizeOf(DType::kFloat32) : (8 * SizeOf(dtype) + 6) / 7;
}

int64_t GetMaxReplyBytes(const Plan& plan, v1::Encoding encoding) {
  constexpr int64_t kFramingBytes = 64;  // Tags, lengths, the dtype and a seed's integers.
  const auto* text = std::get_if<std::string>(&*plan.spec().seed);
  const int64_t header = kFramingBytes + (text ? std::ssize(*text) : 0) + std::ssize(plan.spec().algorithm) +
                         kMaxVarintBytes * std::ssize(plan.shape());
  const Integer total = Integer(plan.size()) * GetMaxEncodedBytesPerElement(plan.dtype(), encoding) + header;
  return static_cast<int64_t>(std::min<Integer>(total, std::numeric_limits<int64_t>::max()));
}

int64_t GetMaxReplyBytes(const absl::Status& error) {
  constexpr int64_t kFramingBytes = 16;
  return kFramingBytes + static_cast<int64_t>(std::min(error.message().size(), kMaxStatusMessageBytes));
}

absl::Status ReplyTooLargeError(const Shape& shape) {
  return absl::InvalidArgumentError(absl::StrCat("shape = [", absl::StrJoin(shape, ", "),
                                                 "]: the reply exceeds max_reply_bytes = ", kMaxReplyBytes,
                                                 "; use SampleStream"));
}

grpc::ByteBuffer Serialize(const google::protobuf::MessageLite& message) {
  const grpc::Slice slice(message.SerializeAsString());
  return {&slice, 1};
}

// The fields of one reply, measured so that the messages around it can state their lengths.
class ReplyWriter::Body {
 public:
  Body(const Elements& elements, int64_t offset, bool describe)
      : elements(elements),
        offset(offset),
        describe(describe),
        verbatim_field(GetVerbatimField(elements.plan.dtype(), elements.encoding)),
        verbatim_bytes(verbatim_field == 0 ? 0 : elements.count * SizeOf(elements.plan.dtype())) {
    const Plan& plan = elements.plan;
    if (describe) {
      ToMessage(*plan.spec().seed, seed).IgnoreError();  // The plan's seed is valid.
      tensor.set_dtype(ToMessage(plan.dtype()));
      tensor.mutable_shape()->Add(plan.shape().begin(), plan.shape().end());
      bytes += GetFieldBytes(seed.ByteSizeLong()) + GetFieldBytes(plan.spec().algorithm.size());
    }
    if (verbatim_field == 0) Transcode(plan.dtype(), data(), elements.count, tensor);
    tensor_bytes = tensor.ByteSizeLong() + (verbatim_bytes > 0 ? GetFieldBytes(verbatim_bytes) : 0);
    bytes += GetFieldBytes(tensor_bytes) + (offset > 0 ? 1 + CodedOutputStream::VarintSize64(offset) : 0);
  }

  const uint8_t* data() const { return elements.buffer.begin() + elements.first_byte; }

  const Elements& elements;
  const int64_t offset;
  const bool describe;
  const int verbatim_field;
  const size_t verbatim_bytes;
  v1::Seed seed;
  v1::Tensor tensor;  // Without the verbatim field.
  size_t tensor_bytes = 0;
  size_t bytes = 0;
};

void ReplyWriter::WriteSample(const Elements& elements) { Append(Body(elements, 0, true)); }

void ReplyWriter::WriteChunk(const Elements& elements, int64_t offset, bool first) {
  Append(Body(elements, offset, first));
}

void ReplyWriter::AddResult(const Elements& elements) {
  const Body body(elements, 0, true);
  OpenField(v1::SampleBatchResponse::kResultsFieldNumber, GetFieldBytes(body.bytes));
  OpenField(v1::SampleResult::kResponseFieldNumber, body.bytes);
  Append(body);
}

void ReplyWriter::AddResult(const absl::Status& error) {
  v1::SampleResult result;
  result.mutable_error()->set_code(error.raw_code());
  result.mutable_error()->set_message(GetTruncatedMessage(error));
  OpenField(v1::SampleBatchResponse::kResultsFieldNumber, result.ByteSizeLong());
  AppendSized(result);
}

grpc::ByteBuffer ReplyWriter::Finish() && {
  CloseSlice();
  return {slices_.data(), slices_.size()};
}

void ReplyWriter::Append(const Body& body) {
  if (body.describe) {
    const std::string& algorithm = body.elements.plan.spec().algorithm;
    OpenField(Response::kSeedFieldNumber, body.seed.GetCachedSize());
    AppendSized(body.seed);
    OpenField(Response::kAlgorithmFieldNumber, algorithm.size());
    pending_ += algorithm;
  }
  if (body.offset > 0) {
    AppendVarint(Chunk::kOffsetFieldNumber << 3);
    AppendVarint(body.offset);
  }
  OpenField(Response::kTensorFieldNumber, body.tensor_bytes);
  AppendSized(body.tensor);
  if (body.verbatim_bytes == 0) return;

  OpenField(body.verbatim_field, body.verbatim_bytes);
  if (body.verbatim_bytes < kMinZeroCopyBytes) {
    pending_.append(reinterpret_cast<const char*>(body.data()), body.verbatim_bytes);
  } else {
    CloseSlice();
    const size_t first = body.elements.first_byte;
    slices_.push_back(body.elements.buffer.sub(first, first + body.verbatim_bytes));
  }
}

void ReplyWriter::AppendSized(const google::protobuf::MessageLite& message) {
  const size_t start = pending_.size();
  pending_.resize(start + message.GetCachedSize());
  static_cast<void>(message.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(pending_.data() + start)));
}

void ReplyWriter::AppendVarint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) pending_.push_back(static_cast<char>(value | 0x80));
  pending_.push_back(static_cast<char>(value));
}

void ReplyWriter::OpenField(int field, size_t length) {
  constexpr int kLengthDelimited = 2;
  AppendVarint(field << 3 | kLengthDelimited);
  AppendVarint(length);
}

void ReplyWriter::CloseSlice() {
  if (pending_.empty()) return;
  if (pending_.size() < kMinZeroCopyBytes) {
    slices_.emplace_back(pending_);
  } else {
    slices_.push_back(MakeOwningSlice(std::move(pending_)));
  }
  pending_.clear();
}

}  // namespace variate::server
