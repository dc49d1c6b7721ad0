# The native half of the Python wheel: libRock.so with LLVM and MLIR inside it, the runtime, and the tools.
file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(FILTER archives EXCLUDE REGEX "(Test|BOLT|Exegesis|TableGen|Fuzz)[^/]*$")

# lld initialises every target, which would bring in 45 MB of code. The host's stays, for --verify.
set(unwanted ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unwanted AMDGPU NVPTX ${LLVM_NATIVE_ARCH})
foreach(target ${unwanted})
  foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
    string(APPEND no_targets "void LLVMInitialize${target}${part}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT no_targets.c CONTENT "${no_targets}")

target_sources(Rock PRIVATE cmake/wheel/absent.c ${PROJECT_BINARY_DIR}/no_targets.c)
# A system with glibc 2.34 has a libstdc++ that is too old for LLVM's archives, and no _Float16 in its libgcc_s.
target_link_libraries(Rock PRIVATE ${archives} gcc)
target_link_options(Rock PRIVATE -static-libstdc++ -Wl,--icf=all,-O2,-Bsymbolic)

# A wheel holds no links, so each library has one name.
set(tools rock-compile rock-gen rock-opt rock-run rock-tune)
set_target_properties(${tools} Rock RockRuntime PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(${tools} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(Rock RockRuntime PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS ${tools} DESTINATION rockc/bin)
install(TARGETS Rock RockRuntime DESTINATION rockc/lib)
