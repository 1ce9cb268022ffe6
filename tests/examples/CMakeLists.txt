ferry_test(examples)

if(TARGET example_grey)
  find_package(PNG REQUIRED QUIET)
  target_link_libraries(test_examples PRIVATE PNG::PNG)
  target_compile_definitions(test_examples PRIVATE HAVE_PNG)
endif()
