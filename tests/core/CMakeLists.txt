add_executable(core_test aes_test.cc brownian_test.cc point_sources_test.cc engine_test.cc filter_test.cc generator_test.cc golden_test.cc invariance_test.cc keys_test.cc
                         plan_test.cc transforms_test.cc words_test.cc)
target_link_libraries(core_test PRIVATE Variate::core variate_cpu GTest::gmock GTest::gtest_main)
set_property(SOURCE golden_test.cc PROPERTY COMPILE_DEFINITIONS GOLDEN_FILE="${CMAKE_CURRENT_SOURCE_DIR}/golden.txt")
target_compile_options(core_test PRIVATE $<$<CONFIG:Release>:-Og>)
add_test(NAME core COMMAND core_test --gtest_brief=1)

# It replaces operator new.
add_executable(bounded_work_test bounded_work_test.cc)
target_link_libraries(bounded_work_test PRIVATE Variate::core variate_distributions GTest::gmock GTest::gtest_main)
target_compile_options(bounded_work_test PRIVATE $<$<CONFIG:Release>:-Og>)
add_test(NAME bounded_work COMMAND bounded_work_test --gtest_brief=1)

add_executable(math_test math_test.cc)
target_link_libraries(math_test PRIVATE variate_math GTest::gtest_main mpfr)
variate_add_simd_sources(math_test math_functions.cc)
add_test(NAME math COMMAND math_test --gtest_brief=1)

add_executable(digests EXCLUDE_FROM_ALL digests.cc)
target_link_libraries(digests PRIVATE Variate::core variate_distributions)

add_test(NAME symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-symbols ${PROJECT_BINARY_DIR}/core)
