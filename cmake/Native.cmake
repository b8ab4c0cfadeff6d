# VARIATE_NATIVE: the shortest clean build of the core, which `pip install` uses. It compiles the SIMD sources once,
# for this machine's instruction set, and parses the common headers once.

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -march=native -dM -E -x c++ /dev/null OUTPUT_VARIABLE native_macros
                COMMAND_ERROR_IS_FATAL ANY)
if(native_macros MATCHES "__AES__" AND native_macros MATCHES "__AVX512VL__")
  set(VARIATE_INSTRUCTION_SETS avx512)
elseif(native_macros MATCHES "__AES__" AND native_macros MATCHES "__AVX2__")
  set(VARIATE_INSTRUCTION_SETS avx2)
elseif(native_macros MATCHES "__ARM_FEATURE_AES")
  set(VARIATE_INSTRUCTION_SETS neon)
else()
  set(VARIATE_INSTRUCTION_SETS "")
endif()
if(VARIATE_INSTRUCTION_SETS)
  set(VARIATE_OMIT_SCALAR ON)
  add_compile_definitions(VARIATE_OMIT_SCALAR)
endif()

# Ninja runs more jobs than there are cores. The surplus is reserved for the CPU back end's SIMD sources, which are
# the critical path, so that they start first.
cmake_host_system_information(RESULT core_count QUERY NUMBER_OF_LOGICAL_CORES)
set_property(GLOBAL APPEND PROPERTY JOB_POOLS variate_noncritical=${core_count})
set(CMAKE_JOB_POOL_COMPILE variate_noncritical)

# The targets must have the same flags. The first one compiles the header.
function(variate_share_precompiled_header targets)
  set(headers algorithm array atomic bit chrono cmath functional memory mutex optional ranges span string variant vector
              absl/container/inlined_vector.h absl/functional/function_ref.h absl/numeric/int128.h
              absl/status/statusor.h absl/strings/str_format.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  list(POP_FRONT targets owner)
  target_precompile_headers(${owner} PRIVATE ${headers})
  foreach(target IN LISTS targets)
    target_precompile_headers(${target} REUSE_FROM ${owner})
  endforeach()
endfunction()

# Without CUDA, only the tests run the host code of the GPU back end.
function(variate_omit_gpu_host_code)
  get_target_property(sources variate_cuda SOURCES)
  list(TRANSFORM sources PREPEND core/backends/cuda/)
  list(APPEND sources core/api/golden.cc core/api/gpu_device.cc core/api/gpu_fill.cc core/api/self_test.cc)
  set_property(SOURCE ${sources} TARGET_DIRECTORY variate_core variate_cuda PROPERTY HEADER_FILE_ONLY ON)
  set_property(TARGET variate_cuda PROPERTY LINKER_LANGUAGE CXX)
endfunction()

function(variate_configure_native_targets)
  if(NOT VARIATE_HAS_CUDA AND NOT VARIATE_TESTS)
    variate_omit_gpu_host_code()
  endif()
  get_property(layers GLOBAL PROPERTY VARIATE_LAYERS)
  foreach(layer IN LISTS layers ITEMS cuda_api)
    get_target_property(type variate_${layer} TYPE)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      list(APPEND portable_targets variate_${layer})
    endif()
    if(TARGET variate_${layer}_${VARIATE_INSTRUCTION_SETS})
      list(APPEND simd_targets variate_${layer}_${VARIATE_INSTRUCTION_SETS})
      # With a file set, the higher layers compile without waiting for this one's generated objects (CMP0154).
      target_sources(variate_${layer} PRIVATE FILE_SET HEADERS)
    endif()
  endforeach()
  variate_share_precompiled_header("${portable_targets}")
  if(simd_targets)
    variate_share_precompiled_header("${simd_targets}" core/simd/vector.h)
    set_property(TARGET variate_cpu_${VARIATE_INSTRUCTION_SETS} PROPERTY JOB_POOL_COMPILE)
  endif()
endfunction()
cmake_language(DEFER CALL variate_configure_native_targets)
