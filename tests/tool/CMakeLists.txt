ferry_test(tool)

foreach(name bad_driver bad_reads)
  add_library(${name} MODULE helpers/${name}.c)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/helpers)
  add_dependencies(test_tool ${name})
endforeach()
target_link_options(bad_driver PRIVATE -Wl,-Bsymbolic) # its clGetPlatformInfo, not the loader's
