ferry_test(faults ${CMAKE_DL_LIBS})

add_library(mock_cuda SHARED helpers/mock_cuda.c)
target_include_directories(mock_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/helpers)
add_dependencies(test_faults mock_cuda)
