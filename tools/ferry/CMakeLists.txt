file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(ferry ${sources})
target_include_directories(ferry PRIVATE . ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(ferry PRIVATE ferry_base OpenCL::OpenCL m)

set(page ${CMAKE_CURRENT_SOURCE_DIR}/trace/page)
set_source_files_properties(${page}.c PROPERTIES COMPILE_DEFINITIONS PAGE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/trace"
                                                 OBJECT_DEPENDS "${page}.css;${page}.js")
