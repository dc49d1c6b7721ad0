# One library under the names of both drivers. A test puts its folder in LD_LIBRARY_PATH.
add_library(stand-in MODULE stand-in/driver.c)
target_compile_options(stand-in PRIVATE -Wno-missing-field-initializers)
target_link_libraries(stand-in PRIVATE rock_simulator)
target_link_options(stand-in PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(stand-in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
foreach(name libamdhip64.so.7 libcuda.so.1)
  add_custom_command(TARGET stand-in POST_BUILD WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in
                     COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:stand-in> ${name})
endforeach()
