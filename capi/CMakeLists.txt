# libRock.so: the whole compiler, and the plugin that stock mlir-opt loads.
set(folders support layout scalar dialect conversion transforms target draw driver verify generator capi)
list(TRANSFORM folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
get_target_property(base_sources rock_base SOURCES)
list(TRANSFORM base_sources PREPEND ${PROJECT_SOURCE_DIR}/)
list(REMOVE_ITEM sources ${base_sources})

set(bridge ${PROJECT_SOURCE_DIR}/support/bridge.cpp)
set_source_files_properties(${bridge} PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-g0;-O1")
add_library(Rock SHARED ${sources} ${bridge})

# libMLIR.so holds no C API. It comes as archives, which are exported whole for rock's callers.
set(c_api IR Transforms RegisterEverything Target ExecutionEngine GPU)
list(TRANSFORM c_api REPLACE ".+" "${LLVM_LIBRARY_DIR}/libMLIRCAPI\\0.a")
target_link_libraries(
  Rock
  PUBLIC rock_base rock_runtime $<TARGET_NAME_IF_EXISTS:rock_simulator> m
  PRIVATE -Wl,--whole-archive ${c_api} -Wl,--no-whole-archive ${LLVM_LIBRARY_DIR}/libMLIRExecutionEngine.a
          ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a MLIR LLVM z zstd msgpackc
          Threads::Threads)
target_link_options(Rock PRIVATE -Wl,-z,defs -Wl,-Bsymbolic-functions)
