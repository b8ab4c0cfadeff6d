# This part needs no CUDA, so the tests run it in every build.
variate_add_layer(cuda
  SOURCES draw_stage.cc executor.cc launch_batch.cc packing.cc row_stages.cc
  DEPENDS variate_algorithms)
if(NOT VARIATE_HAS_CUDA)
  return()
endif()

set(kernel_sources kernels/dense_kernels.cu kernels/general_kernels.cu kernels/row_kernels.cu)
target_sources(variate_cuda PRIVATE runtime.cc ${kernel_sources})
set_source_files_properties(${kernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(variate_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# The bytes depend on each operation's rounding.
set(exact_arithmetic --fmad=false --ftz=false --prec-div=true --prec-sqrt=true -Xcompiler=-ffp-contract=off)
target_compile_options(variate_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:${exact_arithmetic};-DVARIATE_TARGET=gpu;--expt-relaxed-constexpr;--compress-mode=size>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=cross-execution-space-call;-Xcompiler=-Wno-cpp>")
# The static runtime loads the driver only when it is used, so programs start without one.
get_target_property(static_runtime CUDA::cudart_static IMPORTED_LOCATION)
target_link_libraries(variate_cuda PRIVATE ${static_runtime} ${CMAKE_DL_LIBS} rt Threads::Threads)
