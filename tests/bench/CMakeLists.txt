find_package(benchmark REQUIRED)

add_executable(engine_bench EXCLUDE_FROM_ALL engine_bench.cc)
target_include_directories(engine_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(engine_bench PRIVATE Variate::core benchmark::benchmark)
