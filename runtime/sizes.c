#include "runtime/sizes.h"

#include "support/numbers.h"
#include "support/table.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

static bool holds(Condition condition, const int64_t *sizes) {
  int64_t less = formula_value(condition.less, sizes);
  return less != FORMULA_UNDEFINED && less <= formula_value(condition.more, sizes);
}

static bool check_range(const Size *size, int64_t value, Error *error) {
  if (value < size->least)
    return fail(error, "%s is %" PRId64 ", but was compiled to be at least %" PRId64, size->name, value,
                size->least);
  if (value > size->most)
    return fail(error, "%s is %" PRId64 ", but was compiled to be at most %" PRId64, size->name, value,
                size->most);
  return value % size->multiple == 0 ||
         fail(error, "%s is %" PRId64 ", but was compiled to be a multiple of %" PRId64, size->name, value,
              size->multiple);
}

bool sizes_check(const Bundle *bundle, const BundleEntry *entry, const int64_t *sizes, Error *error) {
  if (bundle->sizes.count && !sizes)
    return fail(error, "this bundle is dynamic, so a run needs its sizes, such as %s",
                bundle->sizes.at[0].name);
  for (int i = 0; i < bundle->sizes.count; i++)
    if (!check_range(&bundle->sizes.at[i], sizes[i], error))
      return false;
  for (int i = 0; i < entry->requirements.count; i++) {
    Condition c = entry->requirements.at[i];
    if (!holds(c, sizes))
      return fail(error, "%s: %s <= %s must hold, but they are %" PRId64 " and %" PRId64, c.why, c.less->text,
                  c.more->text, formula_value(c.less, sizes), formula_value(c.more, sizes));
  }
  return true;
}

// Where a size was found. The input is -1 if the caller stated it.
typedef struct {
  int input, axis;
  bool is_needed;
} Witness;

static bool agree(const Size *size, int64_t value, Witness first, int64_t other, Witness second,
                  Error *error) {
  if (value == other)
    return true;
  fail(error, "but %" PRId64 " on axis %d of input %d", other, second.axis, second.input);
  if (first.input < 0)
    return fail(error, "%s is given as %" PRId64 ", %s", size->name, value, error->message);
  return fail(error, "%s is %" PRId64 " on axis %d of input %d, %s", size->name, value, first.axis,
              first.input, error->message);
}

static void mark_needed(const Formula *formula, Witness *witnesses) {
  if (formula && formula->kind == FORMULA_SIZE)
    witnesses[formula->number].is_needed = true;
  if (formula && formula->left) {
    mark_needed(formula->left, witnesses);
    mark_needed(formula->right == formula->left ? nullptr : formula->right, witnesses);
  }
}

static bool read_shape(const Bundle *bundle, const BundleBuffer *buffer, int input, const int64_t *shape,
                       int64_t *sizes, Witness *witnesses, Error *error) {
  for (int axis = 0; axis < buffer->type.rank; axis++) {
    const Formula *extent = buffer->extents[axis];
    mark_needed(extent, witnesses);
    if (!shape || !extent || extent->kind != FORMULA_SIZE)
      continue;
    int64_t number = extent->number;
    Witness here = {.input = input, .axis = axis, .is_needed = true};
    if (!sizes[number]) {
      sizes[number] = shape[axis];
      witnesses[number] = here;
    }
    if (!agree(&bundle->sizes.at[number], sizes[number], witnesses[number], shape[axis], here, error))
      return false;
    if (!check_range(&bundle->sizes.at[number], shape[axis], error))
      return fail(error, "axis %d of input %d: %s", axis, input, error->message);
  }
  return true;
}

static bool check_shape(const BundleBuffer *buffer, int input, const int64_t *shape, const int64_t *sizes,
                        Error *error) {
  TensorType wanted;
  if (!buffer_type_at(buffer, sizes, &wanted, error))
    return false;
  for (int axis = 0; axis < wanted.rank; axis++)
    if (shape[axis] != wanted.shape[axis])
      return fail(error, "input %d has %" PRId64 " elements on axis %d, but must have %" PRId64, input,
                  shape[axis], axis, wanted.shape[axis]);
  return true;
}

bool sizes_from_shapes(const Bundle *bundle, const BundleEntry *entry, const int64_t *const *shapes,
                       int64_t *sizes, Error *error) {
  Witness witnesses[MAX_SIZES];
  for (int i = 0; i < bundle->sizes.count; i++)
    witnesses[i] = (Witness){.input = -1};
  for (int i = 0; i < entry->inputs.count; i++)
    if (!read_shape(bundle, &bundle->buffers.at[entry->inputs.at[i]], i, shapes[i], sizes, witnesses, error))
      return false;
  for (int i = 0; i < bundle->sizes.count; i++) {
    const Size *size = &bundle->sizes.at[i];
    if (!sizes[i] && witnesses[i].is_needed)
      return fail(error, "the size %s is not given, and no input's shape says what it is", size->name);
    sizes[i] = sizes[i] ? sizes[i] : round_up(size->least, size->multiple);
  }
  bool ok = sizes_check(bundle, entry, sizes, error);
  for (int i = 0; ok && i < entry->inputs.count; i++)
    ok = !shapes[i] || check_shape(&bundle->buffers.at[entry->inputs.at[i]], i, shapes[i], sizes, error);
  return ok;
}

static bool all_hold(Conditions conditions, const int64_t *sizes) {
  for (int i = 0; i < conditions.count; i++)
    if (!holds(conditions.at[i], sizes))
      return false;
  return true;
}

int plan_at(const BundleEntry *entry, const int64_t *sizes) {
  int plan = 0;
  while (plan < entry->plans.count && !all_hold(entry->plans.at[plan].when, sizes))
    plan++;
  return plan;
}

// Leaves the number as it is, if there is no formula.
static bool compute(const Formula *formula, const int64_t *sizes, int64_t least, int64_t most,
                    int64_t *number, Error *error) {
  if (!formula)
    return true;
  *number = formula_value(formula, sizes);
  return (*number >= least && *number <= most) ||
         fail(error, "at these sizes, %s is not from %" PRId64 " to %" PRId64, formula->text, least, most);
}

bool buffer_type_at(const BundleBuffer *buffer, const int64_t *sizes, TensorType *out_type, Error *error) {
  *out_type = buffer->type;
  for (int axis = 0; axis < out_type->rank; axis++)
    if (!compute(buffer->extents[axis], sizes, 0, INT64_MAX, &out_type->shape[axis], error))
      return false;
  return tensor_type_valid(out_type) || fail(error, "%s is too large", tensor_label(out_type).chars);
}

// Layers repeat their formulas, so each is computed once.
static void share_formula(Table *texts, Table *firsts, LaunchArgument *argument) {
  if (!argument->formula)
    return;
  const char *text =
      arena_printf(texts->arena, "%s %s", argument_key(argument->kind), argument->formula->text);
  const void *key = table_intern(texts, text, strlen(text));
  argument->same_integer = table_get(firsts, key);
  if (!argument->same_integer)
    table_put(firsts, key, &argument->integer);
}

Launches launches_copy(Arena *arena, Launches launches) {
  Launches copy = {};
  Table texts = {.arena = arena}, firsts = {.arena = arena};
  for (int i = 0; i < launches.count; i++) {
    PUSH(arena, copy, launches.at[i]);
    copy.at[i].arguments.at = NEW(arena, LaunchArgument, launches.at[i].arguments.count);
    for (int j = 0; j < launches.at[i].arguments.count; j++) {
      copy.at[i].arguments.at[j] = launches.at[i].arguments.at[j];
      share_formula(&texts, &firsts, &copy.at[i].arguments.at[j]);
    }
  }
  return copy;
}

static bool argument_resize(LaunchArgument *argument, const int64_t *sizes, Error *error) {
  if (argument->same_integer) {
    argument->integer = *argument->same_integer;
    return true;
  }
  bool is_wide = argument->kind == ARGUMENT_I64;
  bool ok = compute(argument->formula, sizes, is_wide ? INT64_MIN + 1 : INT32_MIN,
                    is_wide ? INT64_MAX : UINT32_MAX, &argument->integer, error);
  for (int axis = 0; ok && axis < argument->map.rank; axis++)
    ok = compute(argument->map_extents[axis], sizes, 1, UINT32_MAX, &argument->map.extents[axis], error);
  return ok;
}

bool launches_resize(Launches copy, const int64_t *sizes, Error *error) {
  for (Launch *launch = copy.at; launch < copy.at + copy.count; launch++) {
    bool ok = compute(launch->workgroups, sizes, 1, UINT32_MAX, &launch->grid[0], error);
    for (int i = 0; ok && i < launch->arguments.count; i++)
      ok = argument_resize(&launch->arguments.at[i], sizes, error);
    if (!ok)
      return fail(error, "kernel %s: %s", launch->kernel, error->message);
  }
  return true;
}

static void forget_formulas(Launches launches) {
  for (Launch *launch = launches.at; launch < launches.at + launches.count; launch++) {
    launch->workgroups = nullptr;
    for (LaunchArgument *a = launch->arguments.at; a < launch->arguments.at + launch->arguments.count; a++)
      *a = (LaunchArgument){.kind = a->kind, .integer = a->integer, .real = a->real, .map = a->map};
  }
}

// The sized buffers of other plans stay empty.
static bool resize_buffers(Bundle *fixed, const int64_t *sizes, Error *error) {
  const BundleEntry *entry = &fixed->main;
  for (int i = 0; i < fixed->buffers.count; i++) {
    BundleBuffer *buffer = &fixed->buffers.at[i];
    bool is_used = position_in(entry->inputs, i) >= 0 || position_in(entry->outputs, i) >= 0;
    for (int j = 0; !is_used && is_sized_buffer(buffer) && j < entry->launches.count; j++)
      is_used = launch_takes(&entry->launches.at[j], i);
    TensorType type = buffer->type;
    if (is_used && !buffer_type_at(buffer, sizes, &type, error))
      return false;
    *buffer = (BundleBuffer){.type = type,
                             .data = buffer->data,
                             .zeroed = buffer->zeroed,
                             .counters = buffer->counters,
                             .unaligned = buffer->unaligned,
                             .gaps = buffer->gaps};
  }
  return true;
}

bool bundle_at_sizes(const Bundle *bundle, const BundleEntry *entry, const int64_t *sizes, Bundle *out_bundle,
                     Error *error) {
  Bundle *fixed = out_bundle;
  *fixed = (Bundle){.arch = bundle->arch,
                    .code = bundle->code,
                    .main = {.inputs = entry->inputs, .outputs = entry->outputs}};
  if (!sizes_check(bundle, entry, sizes, error))
    return false;
  for (int i = 0; i < bundle->buffers.count; i++)
    PUSH(&fixed->arena, fixed->buffers, bundle->buffers.at[i]);
  fixed->main.launches = launches_copy(&fixed->arena, entry_plan(entry, plan_at(entry, sizes)).launches);
  bool ok = launches_resize(fixed->main.launches, sizes, error) && resize_buffers(fixed, sizes, error);
  forget_formulas(fixed->main.launches);
  return ok;
}

const char *sizes_label(Arena *arena, const Bundle *bundle, const int64_t *sizes) {
  Text text = {.arena = arena};
  for (int i = 0; i < bundle->sizes.count; i++)
    text_printf(&text, "%s%s=%" PRId64, i ? " " : "", bundle->sizes.at[i].name, sizes[i]);
  return text_string(&text);
}
