if(NOT VARIATE_SERVICE)
  return()
endif()

add_library(complete_receipts STATIC complete_receipts.cc)
target_include_directories(complete_receipts PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(complete_receipts PUBLIC Variate::client)
target_compile_options(complete_receipts PRIVATE -O0)

add_executable(update_receipts update_receipts.cc)
set_target_properties(update_receipts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(update_receipts PRIVATE complete_receipts variate_command_files)
