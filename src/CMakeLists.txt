# One static library per layer, so that a layer's data structures can be tested without the ones above it.
function(ferry_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(ferry_${name} STATIC ${sources})
  target_include_directories(ferry_${name} PUBLIC .)
  target_compile_options(ferry_${name} PRIVATE -fvisibility=hidden)
  target_link_libraries(ferry_${name} PUBLIC ${ARGN})
endfunction()

ferry_layer(base Threads::Threads ${CMAKE_DL_LIBS})
file(GLOB compiler_sources CONFIGURE_DEPENDS compiler/*.c)
if(compiler_sources)
  ferry_layer(compiler ferry_base m)
endif()
