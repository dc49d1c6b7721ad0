#include "driver/entries.h"

#include "conversion/tosa-to-rock/dynamic.h"
#include "conversion/tosa-to-rock/inference.h"
#include "conversion/tosa-to-rock/patterns.h"
#include "driver/host.h"
#include "driver/shapes.h"
#include "support/text.h"
#include "transforms/functions.h"

#include <string.h>

static MlirType signature_of(MlirOperation function) {
  return mlirTypeAttrGetValue(op_attribute(function, "function_type"));
}

// Upstream's inference knows neither names nor the ops that compute shapes.
static bool is_inferred_by_rock(MlirOperation function) {
  bool found = op_attribute(mlirOperationGetParentOperation(function), ROCK_SIZES).ptr;
  FOR_EACH_OP(op, op_block(function, 0))
    found |= is_shape_op(op) && !op_is(op, "tosa.const_shape");
  return found;
}

// A range takes the place of an earlier one of its name. A number is a range too, unless its name has one.
static bool declare_sizes(Arena *arena, MlirOperation module, OptionValues texts) {
  Sizes sizes;
  if (!declared_sizes(arena, module, &sizes))
    return false;
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < texts.count; i++) {
      bool is_range = is_size_range(texts.at[i]);
      int number = size_number(sizes, texts.at[i], strcspn(texts.at[i], "="));
      Size size;
      Error error;
      if (is_range != (pass == 0) || (!is_range && number >= 0))
        continue;
      if (!size_parse(arena, texts.at[i], &size, &error))
        return error_at(mlirOperationGetLocation(module), "--size: %s", error.message);
      if (number < 0)
        PUSH(arena, sizes, size);
      else
        sizes.at[number] = size;
    }
  Builder b = {.arena = arena, .context = mlirOperationGetContext(module)};
  Strings ranges = {};
  for (const Size *size = sizes.at; size < sizes.at + sizes.count; size++) {
    const char *multiple = size->multiple > 1 ? arena_printf(arena, "/%ld", (long)size->multiple) : "";
    PUSH(arena, ranges,
         arena_printf(arena, "%s=%ld..%ld%s", size->name, (long)size->least, (long)size->most, multiple));
  }
  if (ranges.count)
    op_set_attribute(module, ROCK_SIZES, strings_attribute(&b, ranges));
  return true;
}

static bool set_shape(Arena *arena, MlirOperation function, const Setting *shape) {
  MlirBlock body = op_block(function, 0);
  if (shape->position >= mlirBlockGetNumArguments(body))
    return error_at(mlirOperationGetLocation(function), "--shape %s: this function has only %d arguments",
                    shape->text, (int)mlirBlockGetNumArguments(body));
  if (shape->formulas || is_inferred_by_rock(function)) {
    const char *text = shape->formulas ? shape->formulas : strrchr(shape->text, '=') + 1;
    set_argument_attribute(arena, function, shape->position, ROCK_SHAPE,
                           string_attribute(mlirOperationGetContext(function), text));
    return true;
  }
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
  set_result_attribute(arena, function, alias->position, "rock.alias_arg",
                       integer_attribute(context, 64, alias->numbers[0]));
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
  for (const MlirOperation *entry = entries.at; entry < entries.at + entries.count; entry++) {
    if (shapes.count && !is_inferred_by_rock(*entry) && !has_named_shapes(*entry) &&
        !infer_shapes(arena, *entry))
      return false;
    if (!has_open_sizes(*entry) && !fix_shapes(*entry, nullptr))
      return false;
  }
  return true;
}

bool settle_entries(MlirOperation module, OptionValues names, OptionValues shapes, OptionValues sizes,
                    OptionValues aliases) {
  Arena arena = {};
  bool settled = declare_sizes(&arena, module, sizes) && settle(&arena, module, names, shapes, aliases);
  arena_free(&arena);
  return settled;
}
