# The programs of `make gpu-check`. They are built in the release tree, which has no GoogleTest.
include(../comparisons.cmake)
add_executable(variate-gpu-check bench.cc compare.cc main.cc)
target_link_libraries(variate-gpu-check PRIVATE cuda_comparisons Variate::client CUDA::cudart_static)
target_compile_options(variate-gpu-check PRIVATE -O1)

# The headers of Python and NumPy come from the virtual environment, outside the pinned packages.
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE BOTH)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE BOTH)
add_subdirectory(${PROJECT_SOURCE_DIR}/client/python/engine engine)
