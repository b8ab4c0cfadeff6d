include(comparisons.cmake)

set(kernels ${PROJECT_SOURCE_DIR}/core/backends/cuda/kernels)
set(kernel_sources ${kernels}/dense_kernels.cu ${kernels}/general_kernels.cu ${kernels}/row_kernels.cu)
add_library(host_gpu STATIC block_runner.cc host_gpu.cc ${kernel_sources})
target_link_libraries(host_gpu PUBLIC cuda_comparisons GTest::gmock)
# A CPU tolerates these, where a GPU faults or gives other bits.
set(trapped alignment,bounds,shift,float-cast-overflow,integer-divide-by-zero,signed-integer-overflow)
set_source_files_properties(${kernel_sources} PROPERTIES
  LANGUAGE CXX
  COMPILE_DEFINITIONS VARIATE_TARGET=host_gpu
  COMPILE_OPTIONS "-Og;-fsanitize=${trapped};-fsanitize-trap=all;-include;${CMAKE_CURRENT_SOURCE_DIR}/host_primitives.h")

add_executable(cuda_test device_test.cc fill_test.cc kernel_test.cc)
target_link_libraries(cuda_test PRIVATE host_gpu GTest::gtest_main)
target_compile_options(cuda_test PRIVATE -O0)
add_test(NAME cuda COMMAND cuda_test --gtest_brief=1)

if(TARGET variate_server)
  target_sources(cuda_test PRIVATE scheduler_test.cc)
  target_link_libraries(cuda_test PRIVATE variate_server)
endif()
