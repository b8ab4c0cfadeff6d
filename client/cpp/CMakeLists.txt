find_package(OpenSSL REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated}/include/variate)

set(distributions_h ${generated}/include/variate/distributions.h)
add_executable(make_distributions library/make_distributions.cc)
set_target_properties(make_distributions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(make_distributions PRIVATE Variate::core)
add_custom_command(
  OUTPUT ${distributions_h}
  COMMAND make_distributions ${distributions_h}.new
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${distributions_h}.new ${distributions_h}
  DEPENDS make_distributions
  VERBATIM)

add_library(variate_client STATIC
  library/address.cc library/argument.cc library/call.cc library/client.cc library/connection.cc library/local.cc
  library/reader.cc library/receipt.cc library/remote.cc library/replies.cc library/spec_validation.cc
  ${distributions_h})
add_library(Variate::client ALIAS variate_client)
target_compile_features(variate_client PUBLIC cxx_std_23)
target_include_directories(variate_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${generated}/include>)
variate_add_messages(variate_client ${CMAKE_CURRENT_SOURCE_DIR}/library PRIVATE)
target_link_libraries(variate_client
  PUBLIC Variate::core absl::function_ref
  PRIVATE Variate::proto gRPC::grpc++ OpenSSL::Crypto absl::cord absl::strings
          $<BUILD_LOCAL_INTERFACE:nlohmann_json::nlohmann_json>)

# Atomic file output, which the conformance tool also uses.
add_library(variate_command_files STATIC command/files.cc)
target_include_directories(variate_command_files PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(variate_command_files PUBLIC absl::statusor absl::str_format absl::strings)

add_executable(variate_command
  command/credentials.cc command/formats.cc command/histogram.cc command/keys.cc command/main.cc command/notation.cc
  command/npy.cc command/options.cc command/progress.cc command/receipt_file.cc)
set_target_properties(variate_command PROPERTIES OUTPUT_NAME variate)
target_link_libraries(variate_command PRIVATE Variate::client variate_command_files CLI11::CLI11 absl::synchronization)
