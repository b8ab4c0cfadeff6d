# `make arm-check` uses the newest packaged cross compiler, which is GCC 15.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Variate requires GCC 16 or later, got ${CMAKE_CXX_COMPILER_VERSION}")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Parsing the headers of Abseil, Highway and gRPC takes most of a file's compile time.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target's sources together")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# GCC reports the unused inline storage of Abseil's containers as uninitialized.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>)
# Debian's Abseil includes <ciso646>, which libstdc++ deprecates with a #warning.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-cpp>)
# Position-independent code otherwise inlines no exported function.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
# A fused multiply-add that the source did not ask for would change the bytes.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off;-fno-math-errno>")

# The fuzzer's Clang would otherwise use the standard library of Debian's older GCC.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  execute_process(COMMAND g++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET libgcc PARENT_PATH gcc_directory)
  add_compile_options(--gcc-install-dir=${gcc_directory})
  add_link_options(--gcc-install-dir=${gcc_directory})
endif()
