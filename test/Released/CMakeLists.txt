add_executable(released-program program.c)
target_include_directories(released-program BEFORE PRIVATE Inputs/include)
target_link_libraries(released-program PRIVATE Rock::rock m)
set_target_properties(released-program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
