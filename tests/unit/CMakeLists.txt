ferry_test(unit ferry_memory)
