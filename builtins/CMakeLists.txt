foreach(tool opt llvm-extract llvm-nm)
  find_program(BUILTINS_${tool} NAMES ${tool}-19 ${tool} HINTS /usr/lib/llvm-19/bin REQUIRED)
endforeach()
find_file(FERRY_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc /usr/lib64/clc REQUIRED)
set(library ${FERRY_PRIVATE_DIRECTORY}/builtins)
file(MAKE_DIRECTORY ${library})
add_custom_command(OUTPUT ${library}/libclc.bc
                   COMMAND ${BUILTINS_llvm-extract} --delete --rfunc=get_global_ ${FERRY_LIBCLC} -o clc.bc
                   COMMAND ${BUILTINS_opt} -passes=internalize -internalize-public-api-list=_Z* clc.bc -o ${library}/libclc.bc VERBATIM)
foreach(target host ptx)
  add_custom_command(OUTPUT ${library}/${target}.index DEPENDS ${library}/libclc.bc WORKING_DIRECTORY ${library}
                     COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/index.sh ${BUILTINS_llvm-nm} ${target}.index libclc.bc)
endforeach()
add_custom_target(builtins ALL DEPENDS ${library}/host.index ${library}/ptx.index)
