# One static library per layer, so that a layer's data structures can be tested without the ones above it.
function(ferry_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(ferry_${name} STATIC ${sources})
  target_include_directories(ferry_${name} PUBLIC .)
  target_compile_options(ferry_${name} PRIVATE -fvisibility=hidden)
  target_link_libraries(ferry_${name} PUBLIC ${ARGN})
endfunction()

ferry_layer(base Threads::Threads ${CMAKE_DL_LIBS})
ferry_layer(compiler ferry_base m)
ferry_layer(device ferry_compiler)
ferry_layer(transfer ferry_device)
ferry_layer(memory ferry_transfer)
ferry_layer(runtime ferry_memory)

# The layers from `transfer` up report to the observers, which read their structures: the one cycle.
ferry_layer(observe ferry_runtime)
target_link_libraries(ferry_transfer PUBLIC ferry_observe)
set_target_properties(ferry_observe PROPERTIES LINK_INTERFACE_MULTIPLICITY 4)

# The driver's threads never end, so it must stay loaded. Its calls to its own entry points must not reach the loader's.
file(GLOB api_sources CONFIGURE_DEPENDS api/*.c)
add_library(ferrycl SHARED ${api_sources})
target_link_libraries(ferrycl PRIVATE ferry_runtime)
target_link_options(ferrycl PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map
                                    LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:-z,defs)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/ferry.icd CONTENT "$<TARGET_FILE:ferrycl>\n")
