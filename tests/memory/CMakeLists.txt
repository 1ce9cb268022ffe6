ferry_test(memory)
