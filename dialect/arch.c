#include "dialect/arch.h"

#include "support/build.h"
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

bool settle_chip(MlirOperation module, const char *arch) {
  MlirOperation named = module;
  FOR_EACH_OP(function, op_block(module, 0))
    if (arch_text(function).data != arch_text(module).data)
      named = function;
  const Chip *chip = find_or_report(named, *arch ? string_ref(arch) : arch_text(named));
  if (!chip)
    return false;
  FOR_EACH_OP(function, op_block(module, 0)) {
    if (!*arch && arch_text(function).data != arch_text(module).data && chip_of(function) != chip)
      return op_error(function, "is for another chip than %s, but a module has one", chip->name);
    forget_arch(function);
  }
  forget_arch(module);
  op_set_attribute(module, "rock.arch", string_attribute(mlirOperationGetContext(module), chip->name));
  return true;
}
