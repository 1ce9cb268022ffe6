ferry_test(load)
