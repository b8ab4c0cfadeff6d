cmake_minimum_required(VERSION 3.25)
project(Variate VERSION 0.1.0 LANGUAGES C CXX)

option(VARIATE_SERVICE "Build the server, the C++ client and the command, which need gRPC" ON)
option(VARIATE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/Compiler.cmake)

add_subdirectory(core)
if(VARIATE_SERVICE)
  add_subdirectory(proto)
  add_subdirectory(server)
  add_subdirectory(client/cpp)
endif()
if(VARIATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
