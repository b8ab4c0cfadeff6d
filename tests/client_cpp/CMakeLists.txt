if(NOT VARIATE_SERVICE)
  return()
endif()
find_package(benchmark REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(client_test_support STATIC server_process.cc)
add_dependencies(client_test_support variate-server variate_command)
target_include_directories(client_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(client_test_support PRIVATE VARIATE_BIN="$<TARGET_FILE_DIR:variate-server>")
target_link_libraries(client_test_support PUBLIC Variate::client)

add_executable(client_test client_test.cc conformance_test.cc protocol_test.cc receipt_test.cc retry_policy_test.cc)
target_link_libraries(client_test
  PRIVATE client_test_support complete_receipts Variate::proto gRPC::grpc++ GTest::gmock_main nlohmann_json::nlohmann_json)
target_compile_options(client_test PRIVATE -O0)
gtest_discover_tests(client_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)

add_executable(client_bench ../bench/client_bench.cc)
target_link_libraries(client_bench PRIVATE client_test_support benchmark::benchmark)

add_executable(keys_bench EXCLUDE_FROM_ALL ../bench/keys_bench.cc)
target_link_libraries(keys_bench PRIVATE client_test_support)
