#include "driver/entries.h"

#include "conversion/tosa-to-rock/patterns.h"
#include "driver/host.h"
#include "driver/shapes.h"
#include "support/text.h"
#include "transforms/functions.h"

static MlirType signature_of(MlirOperation function) {
  return mlirTypeAttrGetValue(op_attribute(function, "function_type"));
}

static bool set_shape(Arena *arena, MlirOperation function, const Setting *shape) {
  MlirBlock body = op_block(function, 0);
  if (shape->position >= mlirBlockGetNumArguments(body))
    return error_at(mlirOperationGetLocation(function), "--shape %s: this function has only %d arguments",
                    shape->text, (int)mlirBlockGetNumArguments(body));
  MlirValue argument = mlirBlockGetArgument(body, shape->position);
  MlirType type = type_of(argument);
  bool ranked = mlirTypeIsARankedTensor(type);
  bool fits = ranked ? mlirShapedTypeGetRank(type) == shape->count : mlirTypeIsATensor(type);
  for (int axis = 0; fits && ranked && axis < shape->count; axis++)
    fits = mlirShapedTypeIsDynamicDim(type, axis) ||
           mlirShapedTypeGetDimSize(type, axis) == shape->numbers[axis];
  if (!fits)
    return error_at(mlirValueGetLocation(argument), "--shape %s does not fit this argument's type, %s",
                    shape->text, type_text(arena, type));
  mlirValueSetType(argument, mlirRankedTensorTypeGet(shape->count, shape->numbers,
                                                     mlirShapedTypeGetElementType(type), (MlirAttribute){}));
  return true;
}

static bool set_alias(Arena *arena, MlirOperation function, const Setting *alias) {
  MlirContext context = mlirOperationGetContext(function);
  int count = (int)mlirFunctionTypeGetNumResults(signature_of(function));
  if (alias->position >= count)
    return error_at(mlirOperationGetLocation(function), "--alias %s: this function has only %d results",
                    alias->text, count);
  MlirAttribute before = op_attribute(function, "res_attrs"), *all = NEW(arena, MlirAttribute, count);
  for (int i = 0; i < count; i++)
    all[i] = before.ptr ? mlirArrayAttrGetElement(before, i) : mlirDictionaryAttrGet(context, 0, nullptr);
  MlirNamedAttribute field =
      named_attribute("rock.alias_arg", integer_attribute(context, 64, alias->numbers[0]));
  all[alias->position] = mlirDictionaryAttrGet(context, 1, &field);
  op_set_attribute(function, "res_attrs", mlirArrayAttrGet(context, count, all));
  return true;
}

typedef bool Setter(Arena *arena, MlirOperation function, const Setting *setting);

static bool apply_settings(Arena *arena, MlirOperation module, Operations entries, OptionValues texts,
                           Setter *set) {
  for (int i = 0; i < texts.count; i++) {
    Setting setting;
    parse_setting(texts.at[i], &setting);
    bool applied = false;
    for (int j = 0; j < entries.count; j++) {
      if (setting.function.length && !mlirStringRefEqual(setting.function, symbol_name(entries.at[j])))
        continue;
      if (!set(arena, entries.at[j], &setting))
        return false;
      applied = true;
    }
    if (!applied)
      return error_at(mlirOperationGetLocation(module), "'%s' names no function that is being compiled",
                      setting.text);
  }
  return true;
}

static bool find_entries(Arena *arena, MlirOperation module, OptionValues names, Operations *out_entries) {
  for (int i = 0; i < names.count; i++) {
    MlirOperation function = symbol_named(module, string_ref(names.at[i] + (names.at[i][0] == '@')));
    if (!op_is(function, "func.func") || !op_block(function, 0).ptr) {
      Text known = {.arena = arena};
      FOR_EACH_OP(op, op_block(module, 0))
        if (op_is(op, "func.func") && op_block(op, 0).ptr)
          text_printf(&known, "%s@%s", known.length ? ", " : "; there is ",
                      string_copy(arena, symbol_name(op)));
      return error_at(mlirOperationGetLocation(module), "--entry %s names no function%s", names.at[i],
                      text_string(&known));
    }
    PUSH(arena, *out_entries, function);
  }
  return true;
}

// Leaves no other function, so the entries must call none.
static void keep_only(Arena *arena, MlirOperation module, Operations entries) {
  Table wanted = {.arena = arena};
  for (int i = 0; i < entries.count; i++) {
    if (table_get(&wanted, entries.at[i].ptr))
      continue;
    table_put(&wanted, entries.at[i].ptr, entries.at[i].ptr);
    op_set_attribute(entries.at[i], "rock.kernel", flag_attribute(mlirOperationGetContext(module), true));
    mlirOperationRemoveFromParent(entries.at[i]);
    mlirBlockAppendOwnedOperation(op_block(module, 0), entries.at[i]);
  }
  FOR_EACH_OP(op, op_block(module, 0))
    if (op_is(op, "func.func") && !table_get(&wanted, op.ptr))
      mlirOperationDestroy(op);
}

static bool settle(Arena *arena, MlirOperation module, OptionValues names, OptionValues shapes,
                   OptionValues aliases) {
  Operations entries = names.count ? (Operations){} : graph_functions(arena, module);
  if (!find_entries(arena, module, names, &entries))
    return false;
  for (int i = 0; i < entries.count; i++)
    if (!inline_calls(entries.at[i]))
      return false;
  if (entries.count)
    keep_only(arena, module, entries);
  if (!apply_settings(arena, module, entries, shapes, set_shape) ||
      !apply_settings(arena, module, entries, aliases, set_alias))
    return false;
  for (int i = 0; shapes.count && i < entries.count; i++)
    if (!infer_shapes(arena, entries.at[i]))
      return false;
  return true;
}

bool settle_entries(MlirOperation module, OptionValues names, OptionValues shapes, OptionValues aliases) {
  Arena arena = {};
  bool settled = settle(&arena, module, names, shapes, aliases);
  arena_free(&arena);
  return settled;
}
