# Runs AMD code objects on the host. Of LLVM it needs only the disassembler.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rock_simulator STATIC ${sources})
# Table rows leave out their trailing zeros. Results must not depend on whether the host fuses a * b + c.
target_compile_options(rock_simulator PRIVATE -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
target_link_libraries(rock_simulator PUBLIC rock_code_object PRIVATE ${shared_llvm} rock_jansson Threads::Threads m)
