# Each folder here is one tool, made of the C files in it.
function(add_tool tool)
  file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.c)
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE ${ARGN})
endfunction()

# The tools reach the compiler through its C API alone. Files and devices are the runtime's business.
add_library(rock_tools STATIC compile_flags.c status_line.c)
target_link_libraries(rock_tools PUBLIC Rock rock_runtime)

add_tool(rock-opt Rock)
add_tool(rock-compile rock_tools)
add_tool(rock-run rock_tools rock_simulator rock_generator)
target_sources(rock-run PRIVATE rock-gen/flags.c)
add_tool(rock-tune rock_tools rock_simulator rock_jansson)
target_sources(rock-tune PRIVATE ${PROJECT_SOURCE_DIR}/driver/tuning_file.c)

# The generator writes plain text. It needs the table of chips, but no MLIR, and so starts at once.
set(patterns generator/*.c layout/*.c support/table.c target/chips.c)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
add_library(rock_generator STATIC ${sources})
target_link_libraries(rock_generator PUBLIC rock_runtime m)
add_tool(rock-gen rock_generator)

# For `make docs`; it is not installed.
if(NOT ROCK_WHEEL)
  add_tool(rock-doc RockInternals)
endif()
