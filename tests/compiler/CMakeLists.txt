ferry_test(compiler ferry_compiler)
target_compile_definitions(test_compiler PRIVATE KEPT_FILES="${CMAKE_CURRENT_SOURCE_DIR}/kept")
