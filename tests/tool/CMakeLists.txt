ferry_test(tool)
