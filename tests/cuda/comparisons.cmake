# What the host double and a real GPU share.
add_library(cuda_comparisons STATIC ${CMAKE_CURRENT_LIST_DIR}/comparisons.cc ${CMAKE_CURRENT_LIST_DIR}/fill_checker.cc)
target_link_libraries(cuda_comparisons PUBLIC Variate::core variate_cuda)
target_compile_options(cuda_comparisons PRIVATE -O1)
