# Each folder here is one tool, made of the C files in it.
file(GLOB mains CONFIGURE_DEPENDS */main.c)
foreach(main ${mains})
  cmake_path(GET main PARENT_PATH folder)
  cmake_path(GET folder FILENAME tool)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE Rock)
endforeach()
