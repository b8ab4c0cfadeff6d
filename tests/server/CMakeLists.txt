if(NOT TARGET variate_server)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
add_executable(server_test ${sources})
target_link_libraries(server_test PRIVATE variate_server GTest::gmock GTest::gtest_main)
target_compile_options(server_test PRIVATE -O0)
gtest_discover_tests(server_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
