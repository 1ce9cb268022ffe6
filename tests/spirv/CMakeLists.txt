ferry_test(spirv ferry_common)
add_dependencies(test_spirv cached_ptx)
