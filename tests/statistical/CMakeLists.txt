add_executable(statistical_test counts_test.cc shuffle_test.cc)
target_link_libraries(statistical_test PRIVATE Variate::core variate_algorithms GTest::gtest_main)
add_test(NAME statistical COMMAND statistical_test --gtest_brief=1)

add_executable(raw_words EXCLUDE_FROM_ALL raw_words.cc)
target_link_libraries(raw_words PRIVATE Variate::core variate_algorithms)
