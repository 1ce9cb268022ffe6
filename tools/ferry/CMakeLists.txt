file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(ferry ${sources})
target_include_directories(ferry PRIVATE .)
target_link_libraries(ferry PRIVATE ferry_base OpenCL::OpenCL m)
