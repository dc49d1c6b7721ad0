# Every build compiles the targets, but only one with sanitizers links libFuzzer.
add_library(parser_targets OBJECT parsers.c)
target_link_libraries(parser_targets PUBLIC RockInternals rock_simulator)
if(ROCK_SANITIZE)
  add_executable(fuzz-parsers)
  target_link_libraries(fuzz-parsers PRIVATE parser_targets)
  target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)
endif()
