// What mlir-opt looks for under --load-dialect-plugin and --load-pass-plugin.
#include "dialect/migraphx.h"
#include "dialect/rock.h"
#include "driver/pipeline.h"

#include "llvm/Config/llvm-config.h"

// These mirror mlir::DialectPluginLibraryInfo and mlir::PassPluginLibraryInfo.
enum { PLUGIN_API_VERSION = 1 };

typedef struct {
  uint32_t api_version;
  const char *name, *version;
  void (*register_dialects)(void *registry);
} DialectPlugin;

typedef struct {
  uint32_t api_version;
  const char *name, *version;
  void (*register_passes)(void);
} PassPlugin;

static void insert_dialect(void *registry) {
  bridge_insert_dialect((MlirDialectRegistry){registry}, &rock_dialect);
  bridge_insert_dialect((MlirDialectRegistry){registry}, &migraphx_dialect);
}

// NOLINTBEGIN(misc-use-internal-linkage): found by name, with no header
DialectPlugin mlirGetDialectPluginInfo(void) {
  return (DialectPlugin){.api_version = PLUGIN_API_VERSION,
                         .name = "rock",
                         .version = LLVM_VERSION_STRING,
                         .register_dialects = insert_dialect};
}
PassPlugin mlirGetPassPluginInfo(void) {
  return (PassPlugin){.api_version = PLUGIN_API_VERSION,
                      .name = "rock",
                      .version = LLVM_VERSION_STRING,
                      .register_passes = register_rock_passes};
}
// NOLINTEND(misc-use-internal-linkage)
