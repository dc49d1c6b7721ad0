#include "dialect/arch.h"

#include "dialect/kernel.h"
#include "support/text.h"

static const char *const arch_attributes[] = {"rock.arch", "arch", "mhal.arch"};

MlirStringRef arch_text(MlirOperation op) {
  for (; op.ptr; op = mlirOperationGetParentOperation(op))
    for (int i = 0; i < COUNT(arch_attributes); i++) {
      MlirAttribute arch = op_attribute(op, arch_attributes[i]);
      MlirStringRef text =
          arch.ptr && mlirAttributeIsAString(arch) ? mlirStringAttrGetValue(arch) : string_ref("");
      if (text.length && text.data[0] != '#') // rocMLIR's files hold placeholders such as ##TOKEN_ARCH##
        return text;
    }
  return (MlirStringRef){};
}

const Chip *chip_of(MlirOperation op) {
  MlirStringRef text = arch_text(op);
  return text.data ? chip_find(text.data, text.length) : chip_default();
}

static const Chip *find_or_report(MlirOperation op, MlirStringRef arch) {
  const Chip *chip = arch.data ? chip_find(arch.data, arch.length) : chip_default();
  if (chip)
    return chip;
  Arena arena = {};
  Text known = {.arena = &arena};
  for (int i = 0; chip_at(i); i++)
    text_printf(&known, "%s%s", i ? ", " : "", chip_at(i)->name);
  error_at(mlirOperationGetLocation(op), "unknown chip '%.*s'; rock knows %s", (int)arch.length, arch.data,
           text_string(&known));
  arena_free(&arena);
  return nullptr;
}

const Chip *require_chip(MlirOperation op) { return find_or_report(op, arch_text(op)); }

static void forget_arch(MlirOperation op) {
  for (int i = 0; i < COUNT(arch_attributes); i++)
    mlirOperationRemoveAttributeByName(op, string_ref(arch_attributes[i]));
}

static bool is_tiled(MlirOperation module) {
  Arena arena = {};
  Operations ops = ops_within(&arena, module);
  bool tiled = false;
  for (int i = 0; i < ops.count && !tiled; i++)
    tiled = is_gridwise(ops.at[i]) || op_is(ops.at[i], "gpu.module") || op_is(ops.at[i], "gpu.binary");
  arena_free(&arena);
  return tiled;
}

bool settle_chip(MlirOperation module, const char *arch) {
  MlirOperation named = module;
  FOR_EACH_OP(function, op_block(module, 0))
    if (arch_text(function).data != arch_text(module).data)
      named = function;
  const Chip *chip = find_or_report(named, *arch ? string_ref(arch) : arch_text(named));
  if (!chip)
    return false;
  const Chip *before = arch_text(module).data ? chip_of(module) : nullptr;
  if (before && before != chip && is_tiled(module))
    return error_at(mlirOperationGetLocation(module),
                    "this is already lowered for %s, so it cannot be compiled for %s", before->name,
                    chip->name);
  FOR_EACH_OP(function, op_block(module, 0)) {
    if (!*arch && arch_text(function).data != arch_text(module).data && chip_of(function) != chip)
      return op_error(function, "is for another chip than %s, but a module has one", chip->name);
    forget_arch(function);
  }
  forget_arch(module);
  op_set_attribute(module, "rock.arch", string_attribute(mlirOperationGetContext(module), chip->name));
  return true;
}

Operations kernel_modules(Arena *arena, MlirOperation module) {
  bool any_generated = false;
  FOR_EACH_OP(op, op_block(module, 0))
    any_generated |= op_attribute(op, ROCK_GENERATED).ptr != nullptr;
  Operations found = {};
  FOR_EACH_OP(op, op_block(module, 0))
    if (op_is(op, "gpu.module") && (!any_generated || op_attribute(op, ROCK_GENERATED).ptr))
      PUSH(arena, found, op);
  return found;
}

bool wants_one_kernel(MlirOperation op) {
  while (op.ptr && !op_attribute(op, ROCK_ONE_KERNEL).ptr)
    op = mlirOperationGetParentOperation(op);
  return op.ptr;
}

bool is_migraphx_kernel(MlirOperation module) {
  MlirOperation function = mlirBlockGetFirstOperation(op_block(module, 0));
  if (!function.ptr || mlirOperationGetNextInBlock(function).ptr ||
      !op_attribute(function, ROCK_MIGRAPHX_KERNEL).ptr)
    return false;
  const Chip *chip = chip_of(function);
  return chip && chip->vendor == VENDOR_AMD;
}
