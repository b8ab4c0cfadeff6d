# Debian's Protobuf has no CMake package, and the find module misses a current one's dependencies.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)

# Compiles the .proto files under `root` into `target`. There are no gRPC stubs: the server and the
# client both handle serialized messages, so that tensors are not copied.
function(variate_add_messages target root)
  set(generated_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated_dir})
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS ${root}/*.proto)
  foreach(proto IN LISTS protos)
    cmake_path(RELATIVE_PATH proto BASE_DIRECTORY ${root})
    cmake_path(REMOVE_EXTENSION proto)
    list(APPEND generated ${generated_dir}/${proto}.pb.cc ${generated_dir}/${proto}.pb.h)
  endforeach()
  add_custom_command(
    OUTPUT ${generated}
    COMMAND protobuf::protoc -I ${root} --cpp_out=${generated_dir} ${protos}
    DEPENDS ${protos}
    VERBATIM)
  target_sources(${target} PRIVATE ${generated})
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated_dir}>)
endfunction()

add_library(variate_proto STATIC convert.cc)
add_library(Variate::proto ALIAS variate_proto)
variate_add_messages(variate_proto ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(variate_proto PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(variate_proto PUBLIC Variate::core protobuf::libprotobuf)
