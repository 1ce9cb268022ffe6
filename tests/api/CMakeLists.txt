ferry_test(api)
