configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Each unit/NAME.c is one cmocka program, which lit runs.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
  cmake_path(GET source STEM name)
  add_executable(test-${name} ${source})
  target_link_libraries(test-${name} PRIVATE RockInternals LLVM PkgConfig::cmocka m)
  set_target_properties(test-${name} PROPERTIES
    OUTPUT_NAME ${name}.c.bin RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unit)
endforeach()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
