# Other people's programs, unchanged. Those that are not installed are skipped: `scripts/setup clients` gets them.
ferry_test(clients)
configure_file(with_pyopencl.py ${PROJECT_BINARY_DIR}/tests/helpers/with_pyopencl.py COPYONLY)

find_library(CLBLAST clblast)
if(CLBLAST)
  target_link_libraries(test_clients PRIVATE ${CLBLAST})
  target_compile_definitions(test_clients PRIVATE HAVE_CLBLAST)
endif()
