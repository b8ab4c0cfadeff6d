find_package(GTest REQUIRED)
include(GoogleTest)

# Each directory with a CMakeLists.txt holds one suite.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
