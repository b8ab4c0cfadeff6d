#include "variate/receipt.h"

#include <google/protobuf/util/json_util.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/library/spec_validation.h"
#include "proto/convert.h"
#include "receipt.pb.h"

namespace variate {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

absl::Status MakeReceiptError(const std::string& problem) {
  return absl::InvalidArgumentError(absl::StrCat("not a receipt: ", problem));
}

// A JSON object that is being parsed. The descriptors are null for an unknown member.
struct OpenObject {
  using Field = google::protobuf::FieldDescriptor;

  // Returns false if the key is a duplicate.
  bool AddKey(const std::string& key) {
    field = message == nullptr ? nullptr : message->FindFieldByCamelcaseName(key);
    if (message != nullptr && field == nullptr) field = message->FindFieldByName(key);
    return keys.insert(key).second;
  }
  bool ExpectsInteger() const {
    return field != nullptr &&
           (field->cpp_type() == Field::CPPTYPE_INT64 || field->cpp_type() == Field::CPPTYPE_UINT64);
  }

  const google::protobuf::Descriptor* message = nullptr;
  const Field* field = nullptr;  // Of the last key.
  std::set<std::string> keys = {};
  bool is_in_array = false;  // Whether the last key's value is an array that is still open.
};

// Protobuf's parser accepts invalid JSON, such as trailing commas, merges duplicate members, flattens nested arrays,
// and rounds an integer that has a decimal point.
absl::Status ValidateJson(std::string_view json) {
  using Json = nlohmann::json;
  std::vector<OpenObject> objects;
  absl::Status status;
  const auto check_event = [&](int, Json::parse_event_t event, Json& value) {
    if (event == Json::parse_event_t::object_start) {
      const OpenObject::Field* field = objects.empty() ? nullptr : objects.back().field;
      objects.push_back({objects.empty()    ? receipt::File::descriptor()
                         : field == nullptr ? nullptr
                                            : field->message_type()});
    }
    if (event == Json::parse_event_t::object_end) objects.pop_back();
    if (event == Json::parse_event_t::key && !objects.back().AddKey(value.get<std::string>())) {
      status.Update(MakeReceiptError(absl::StrCat("the member ", value.dump(), " appears twice")));
    }
    if ((event == Json::parse_event_t::array_start || event == Json::parse_event_t::array_end) && !objects.empty()) {
      const bool starts_array = event == Json::parse_event_t::array_start;
      if (std::exchange(objects.back().is_in_array, starts_array) && starts_array && objects.back().field != nullptr) {
        status.Update(MakeReceiptError(absl::StrCat(objects.back().field->name(), ": an item must not be an array")));
      }
    }
    if (value.is_number_float() && std::abs(value.get<double>()) >= 0x1p53 && !objects.empty() &&
        objects.back().ExpectsInteger()) {
      status.Update(MakeReceiptError(absl::StrCat(objects.back().field->name(), " = ", value.dump(),
                                                  ": an integer this large must have only digits, and fit 64 bits")));
    }
    return event != Json::parse_event_t::value;  // Scalars need not be stored.
  };
  try {
    if (!Json::parse(json, check_event).is_object()) return MakeReceiptError("it must be a JSON object");
  } catch (const Json::exception& error) {
    // The message starts with the exception's identifier, and may end with a quotation of the input.
    const absl::string_view message = error.what();
    return MakeReceiptError(
        "invalid JSON: " +
        absl::CHexEscape(message.substr(0, message.find("; last read")).substr(message.find(' ') + 1, 200)));
  }
  return status;
}

}  // namespace

absl::StatusOr<Receipt> Receipt::FromJson(std::string_view json) {
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  if (json.find('\0') != std::string_view::npos)
    return MakeReceiptError("it must be JSON in UTF-8, got UTF-16 or binary data");
  if (absl::Status status = ValidateJson(json); !status.ok()) return status;
  const auto file = std::make_shared<receipt::File>();
  google::protobuf::util::JsonParseOptions options;
  options.case_insensitive_enum_parsing = true;
  const auto parsed = google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, file.get(), options);
  if (!parsed.ok()) return MakeReceiptError(std::string(parsed.message()));

  const std::string sha256 = absl::AsciiStrToLower(absl::StripAsciiWhitespace(file->sha256()));
  if (sha256.size() != size_t{2} * SHA256_DIGEST_LENGTH || !std::ranges::all_of(sha256, absl::ascii_isxdigit)) {
    return MakeReceiptError(
        absl::StrCat("sha256 = \"", absl::CHexEscape(sha256.substr(0, 80)), "\": must be 64 hexadecimal digits"));
  }
  if (!file->has_request()) return MakeReceiptError("the member \"request\" is missing");
  auto request = ToSpec(file->request(), file);
  if (!request.ok()) return request.status();
  if (!request->seed) return MakeReceiptError("its request has no seed, so it cannot be replayed");
  return Receipt{*std::move(request), sha256, file->name()};
}

absl::StatusOr<std::string> Receipt::ToJson() const {
  if (absl::Status status = ValidateSpec(request); !status.ok()) return status;
  receipt::File file;
  file.set_name(name);
  file.set_sha256(sha256);
  if (absl::Status status = ToMessage(request, *file.mutable_request()); !status.ok()) return status;
  std::string json;
  const auto printed = google::protobuf::util::MessageToJsonString(file, &json);
  if (!printed.ok()) return absl::InvalidArgumentError(std::string(printed.message()));
  return json + "\n";
}

absl::Status Receipt::Check(const std::string& actual_sha256) const {
  if (actual_sha256 == sha256) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the receipt has sha256 ", sha256, ", but the draw has ", actual_sha256));
}

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) throw std::bad_alloc();
}

Sha256& Sha256::Add(std::span<const std::byte> bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

std::string Sha256::Finish() {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  EVP_DigestFinal_ex(context_.get(), digest, nullptr);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest), sizeof digest});
}

}  // namespace variate
