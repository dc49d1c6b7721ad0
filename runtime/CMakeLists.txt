# Bundles, host tensors and their files. It needs neither LLVM nor MLIR.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

add_library(rock_runtime STATIC bundle.c bundle_load.c bundle_save.c element.c files.c inputs.c npy.c tensor.c
                                tensor_map.c)
target_link_libraries(rock_runtime PUBLIC rock_base PRIVATE PkgConfig::JANSSON m)

# Apart from the rest, which a machine that only launches bundles can link without these libraries.
pkg_check_modules(CODE_OBJECT REQUIRED IMPORTED_TARGET GLOBAL libelf msgpack)
add_library(rock_code_object STATIC code_object.c)
target_link_libraries(rock_code_object PUBLIC rock_runtime PRIVATE PkgConfig::CODE_OBJECT)
