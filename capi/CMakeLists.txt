set(folders support layout scalar dialect conversion transforms target draw driver verify capi)
list(TRANSFORM folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
get_target_property(base_sources rock_base SOURCES)
list(TRANSFORM base_sources PREPEND ${PROJECT_SOURCE_DIR}/)
list(REMOVE_ITEM sources ${base_sources})

set(bridge ${PROJECT_SOURCE_DIR}/support/bridge.cpp)
set_source_files_properties(${bridge} PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-g0;-O1")
add_library(rock_compiler OBJECT ${sources} ${bridge})

# libMLIR.so holds no C API. It comes as archives.
set(c_api IR Transforms RegisterEverything Target ExecutionEngine GPU)
list(TRANSFORM c_api REPLACE ".+" "${LLVM_LIBRARY_DIR}/libMLIRCAPI\\0.a")
target_link_libraries(
  rock_compiler
  PUBLIC RockRuntime rock_simulator rock_runtime rock_jansson ${c_api} ${LLVM_LIBRARY_DIR}/libMLIRExecutionEngine.a
         ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a ${shared_mlir} ${shared_llvm}
         z zstd Threads::Threads m)

# libRock.so: the C API over the whole compiler, and the plugin that stock mlir-opt loads. The compile cache
# tells builds apart by their IDs. MLIR's registry keeps pointers to the passes, so it is never unloaded.
add_library(Rock SHARED)
add_library(Rock::rock ALIAS Rock)
target_link_libraries(Rock PUBLIC RockRuntime PRIVATE rock_compiler)
target_link_options(Rock PRIVATE -Wl,-z,defs,-z,nodelete,--build-id=sha1,--gc-sections,-Bsymbolic-functions
                    "LINKER:--version-script=${rock_exports}")
set_target_properties(Rock PROPERTIES LINK_DEPENDS ${rock_exports})

# The same with nothing hidden, for the unit tests.
add_library(RockInternals SHARED EXCLUDE_FROM_ALL)
target_link_libraries(RockInternals PUBLIC rock_runtime RockRuntime m PRIVATE rock_compiler)
target_link_options(RockInternals PRIVATE -Wl,-z,defs,-Bsymbolic-functions)
