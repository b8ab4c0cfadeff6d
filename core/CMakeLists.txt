find_package(absl REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/SimdSources.cmake)

# variate_add_layer(NAME [SOURCES ...] [SIMD_SOURCES ...] DEPENDS ...) defines the library variate_NAME.
function(variate_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;SIMD_SOURCES;DEPENDS")
  if(layer_SOURCES OR layer_SIMD_SOURCES)
    add_library(variate_${name} STATIC ${layer_SOURCES})
    target_link_libraries(variate_${name} PUBLIC ${layer_DEPENDS})
  else()
    add_library(variate_${name} INTERFACE)
    target_link_libraries(variate_${name} INTERFACE ${layer_DEPENDS})
  endif()
  if(layer_SIMD_SOURCES)
    variate_add_simd_sources(variate_${name} ${layer_SIMD_SOURCES})
  endif()
  set_property(GLOBAL APPEND PROPERTY VARIATE_LAYERS ${name})
endfunction()

# Each layer includes only the layers above it, which make/check_layers.py enforces.
variate_add_layer(base
  SOURCES base/cgroup.cc base/dtype.cc base/error.cc base/progress.cc base/shape.cc
  DEPENDS absl::inlined_vector absl::int128 absl::statusor absl::str_format absl::strings)
target_include_directories(variate_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
variate_add_layer(simd SOURCES simd/dispatch.cc SIMD_SOURCES simd/operand_reader.cc DEPENDS variate_base hwy::hwy)
list(JOIN VARIATE_INSTRUCTION_SETS _ instruction_sets)
target_compile_definitions(variate_simd PUBLIC $<BUILD_INTERFACE:VARIATE_INSTRUCTION_SETS="${instruction_sets}">)
variate_add_layer(math DEPENDS variate_simd)
variate_add_layer(generators
  SOURCES generators/key.cc generators/sobol_table.cc
  SIMD_SOURCES generators/aes.cc generators/key_table.cc generators/philox_source.cc generators/point_words.cc
               generators/sobol_source.cc
  DEPENDS variate_simd OpenSSL::Crypto)
variate_add_layer(distributions SOURCES distributions/catalogue.cc DEPENDS variate_generators variate_math)
variate_add_layer(request
  SOURCES request/category_operands.cc request/keys.cc request/parameters.cc request/request.cc request/validation.cc
  SIMD_SOURCES request/category_row.cc request/covariances.cc request/row_validation.cc
  DEPENDS variate_distributions)
variate_add_layer(graph DEPENDS variate_request)
variate_add_layer(algorithms
  SOURCES algorithms/algorithm.cc algorithms/replay/lowering.cc algorithms/tensorflow/lowering.cc
          algorithms/v1/lowering.cc algorithms/v1/streams.cc algorithms/xla/lowering.cc
  SIMD_SOURCES algorithms/validators.cc
  DEPENDS variate_graph)
add_subdirectory(backends/cpu)
add_subdirectory(backends/cuda)
# A target of its own, so that `make cuda-check` need not build the CPU back end.
add_library(variate_cuda_api OBJECT $<IF:$<BOOL:${VARIATE_HAS_CUDA}>,api/cuda.cc,api/cuda_unavailable.cc>)
target_link_libraries(variate_cuda_api PRIVATE variate_cuda)
variate_add_layer(core
  SOURCES api/catalogue.cc api/engine.cc api/golden.cc api/gpu_device.cc api/gpu_fill.cc api/plan.cc
          api/self_test.cc api/transforms.cc $<TARGET_OBJECTS:variate_cuda_api>)

# The API hides the other layers from its users.
add_library(Variate::core ALIAS variate_core)
target_compile_features(variate_core PUBLIC cxx_std_23)
target_include_directories(variate_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(variate_core
  PUBLIC absl::inlined_vector absl::int128 absl::statusor absl::strings
  PRIVATE variate_cpu variate_cuda Threads::Threads)
set_property(SOURCE api/catalogue.cc PROPERTY COMPILE_DEFINITIONS VARIATE_VERSION="${PROJECT_VERSION}")
# Its conversions are plain loops, which only -O3 vectorizes.
set_property(SOURCE simd/operand_reader.cc PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
