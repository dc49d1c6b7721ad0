cmake_minimum_required(VERSION 3.25)
project(Embed LANGUAGES C)

# Uses an installed rock, which CMAKE_PREFIX_PATH may name. With -DROCK_GIT_URL=..., builds one instead.
if(ROCK_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Rock GIT_REPOSITORY ${ROCK_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Rock)
else()
  find_package(Rock 0.1 REQUIRED)
endif()

add_executable(embed embed.c)
target_link_libraries(embed PRIVATE Rock::rock m)
