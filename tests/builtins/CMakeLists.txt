ferry_test(builtins ferry_compiler)
