# Debian's Protobuf has no CMake package, and the find module omits a current release's dependencies.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)

# Compiles the .proto files under `root` into `target`; `visibility` applies to the generated headers.
# There are no gRPC stubs: the server and the client handle serialized messages, so that tensors are not copied.
function(variate_add_messages target root visibility)
  set(output_directory ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${output_directory})
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS ${root}/*.proto)
  protobuf_generate(OUT_VAR sources PROTOS ${protos} IMPORT_DIRS ${root} ${PROJECT_SOURCE_DIR}/proto
                    PROTOC_OUT_DIR ${output_directory})
  target_sources(${target} PRIVATE ${sources})
  # Each generated source defines the same static names.
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${target} SYSTEM ${visibility} $<BUILD_INTERFACE:${output_directory}>)
endfunction()
