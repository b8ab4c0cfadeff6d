# The Python engine with the host double in place of CUDA. `make test-torch` sets the interpreter, and builds it.
if(NOT Python_EXECUTABLE)
  return()
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
set(CMAKE_CXX_FLAGS_RELEASE -DNDEBUG)
add_subdirectory(${PROJECT_SOURCE_DIR}/client/python/engine engine EXCLUDE_FROM_ALL)
target_sources(variate_engine PRIVATE host_runtime.cc ${PROJECT_SOURCE_DIR}/core/api/cuda.cc)
target_link_libraries(variate_engine PRIVATE host_gpu)
# The functions of host_runtime.cc must stay exported.
set_property(TARGET variate_engine PROPERTY LINK_OPTIONS "")
if(VARIATE_HAS_CUDA)
  # The core then defines the same functions, and the first definition wins.
  target_link_options(variate_engine PRIVATE LINKER:--allow-multiple-definition)
endif()
