#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <vector>

#include "grpc/reflection/v1/reflection.pb.h"
#include "server/methods/reply.h"
#include "server/methods/routes.h"
#include "server/transport/call.h"

namespace variate::server {
namespace {

using google::protobuf::FileDescriptor;
using ReflectionRequest = grpc::reflection::v1::ServerReflectionRequest;
using ReflectionResponse = grpc::reflection::v1::ServerReflectionResponse;

void SetNotFound(ReflectionResponse& response) {
  response.mutable_error_response()->set_error_code(grpc::StatusCode::NOT_FOUND);
  response.mutable_error_response()->set_error_message("not found");
}

// Adds the file and its transitive imports.
void DescribeFile(const FileDescriptor* file, ReflectionResponse& response) {
  if (!file) return SetNotFound(response);
  std::vector<const FileDescriptor*> files = {file};
  for (size_t i = 0; i < files.size(); ++i) {
    google::protobuf::FileDescriptorProto proto;
    files[i]->CopyTo(&proto);
    files[i]->CopyJsonNameTo(&proto);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(proto.SerializeAsString());
    for (int j = 0; j < files[i]->dependency_count(); ++j) {
      if (std::ranges::count(files, files[i]->dependency(j)) == 0) files.push_back(files[i]->dependency(j));
    }
  }
}

ReflectionResponse BuildResponse(const ReflectionRequest& request) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  ReflectionResponse response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  switch (request.message_request_case()) {
    case ReflectionRequest::kListServices:
      for (const char* name :
           {"variate.v1.SamplerService", "grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection"}) {
        response.mutable_list_services_response()->add_service()->set_name(name);
      }
      break;
    case ReflectionRequest::kFileByFilename:
      DescribeFile(pool.FindFileByName(request.file_by_filename()), response);
      break;
    case ReflectionRequest::kFileContainingSymbol:
      DescribeFile(pool.FindFileContainingSymbol(request.file_containing_symbol()), response);
      break;
    case ReflectionRequest::kAllExtensionNumbersOfType:  // The service defines no extensions.
      response.mutable_all_extension_numbers_response()->set_base_type_name(request.all_extension_numbers_of_type());
      break;
    default:
      SetNotFound(response);
  }
  return response;
}

class ReflectionHandler final : public Handler {
 public:
  explicit ReflectionHandler(Call& call) : call_(call) {}

  void OnRequest(const google::protobuf::Message& request) override {
    if (call_.has_large_request())
      return call_.Finish(absl::InvalidArgumentError("a reflection request must be at most 32 KiB"));
    call_.Write(Serialize(BuildResponse(static_cast<const ReflectionRequest&>(request))));
  }

  void OnWritten() override { call_.Read(); }

  // Tools leave this call open, which would block the drain.
  void OnTick() override {
    if (call_.resources().draining) call_.Finish(absl::UnavailableError("the server is shutting down"));
  }

 private:
  Call& call_;
};

}  // namespace

Route MakeReflectionRoute(std::string_view path) {
  return {.path = path,
          .request_type = ReflectionRequest::default_instance(),
          .make_handler = MakeHandler<ReflectionHandler>,
          .owner_kind = MemoryBudget::OwnerKind::kStream,
          .is_client_streaming = true};
}

}  // namespace variate::server
