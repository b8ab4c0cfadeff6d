if(NOT TARGET variate_server)
  return()
endif()

add_executable(request_mutator request_mutator.cc request_fuzzer.cc)
target_link_libraries(request_mutator PRIVATE variate_server)
add_test(NAME request_mutator COMMAND request_mutator)

option(VARIATE_FUZZ "Build request_fuzzer, which needs Clang and -fsanitize=fuzzer-no-link" OFF)
if(VARIATE_FUZZ)
  add_executable(request_fuzzer request_fuzzer.cc)
  target_link_libraries(request_fuzzer PRIVATE variate_server)
  target_link_options(request_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
