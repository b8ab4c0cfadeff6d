find_package(absl REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Builds the directory `layer` as variate_server_<layer>. Further arguments go to target_link_libraries.
function(variate_add_server_layer layer)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cc)
  add_library(variate_server_${layer} STATIC ${sources})
  target_link_libraries(variate_server_${layer} ${ARGN})
endfunction()

# Each layer depends only on earlier ones.
variate_add_server_layer(observability
  PUBLIC Variate::core prometheus-cpp::core
  PRIVATE absl::time gRPC::gpr protobuf::libprotobuf nlohmann_json::nlohmann_json)
variate_add_server_layer(admission PUBLIC variate_server_observability gRPC::grpc++ PRIVATE OpenSSL::SSL)
variate_add_server_layer(scheduling PUBLIC variate_server_admission Threads::Threads PRIVATE absl::str_format)
variate_add_server_layer(transport PUBLIC variate_server_scheduling protobuf::libprotobuf PRIVATE absl::synchronization)
variate_add_server_layer(methods PUBLIC variate_server_transport Variate::proto PRIVATE absl::str_format)
target_include_directories(variate_server_observability PUBLIC ${PROJECT_SOURCE_DIR})
variate_add_messages(variate_server_methods ${CMAKE_CURRENT_SOURCE_DIR}/methods/protos PRIVATE)

# Current gRPC logs through Abseil.
if(TARGET absl::log_sink_registry)
  target_compile_definitions(variate_server_observability PRIVATE VARIATE_ABSL_LOG)
  target_link_libraries(variate_server_observability
    PRIVATE absl::log_globals absl::log_initialize absl::log_sink_registry)
endif()

# gRPC's experiments change with each release, so they are set only on the one that is pinned and tested.
if(gRPC_VERSION MATCHES "^1\\.83\\.")
  set_source_files_properties(transport/grpc_settings.cc PROPERTIES COMPILE_DEFINITIONS VARIATE_GRPC_1_83)
endif()

add_library(variate_server STATIC options.cc server.cc)
target_link_libraries(variate_server PUBLIC variate_server_methods PRIVATE prometheus-cpp::pull CLI11::CLI11)

# These are not on a hot path, and their header-only libraries are slow to optimize.
set_source_files_properties(options.cc observability/log.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_executable(variate-server main.cc)
target_link_libraries(variate-server PRIVATE variate_server)
install(TARGETS variate-server)

# The benchmarks' baseline. It is defined here because the release build configures no tests.
add_executable(empty_server EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/bench/empty_server.cc
                                             transport/grpc_settings.cc)
target_include_directories(empty_server PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(empty_server PRIVATE gRPC::grpc++ absl::synchronization)
