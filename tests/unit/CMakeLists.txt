ferry_test(unit ferry_runtime)
