find_package(nlohmann_json REQUIRED)

add_executable(replay_test math_test.cc replay_test.cc)
target_link_libraries(replay_test PRIVATE Variate::core variate_algorithms GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json mpfr)
add_test(NAME replay COMMAND replay_test --gtest_brief=1 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
