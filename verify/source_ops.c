// Upstream does not know rock's own source ops, so each is spelled as the plainest loops that have its
// meaning. None shares its method with the compiler. Tensors along an axis come as [outer, length, inner].
#include "verify/rewrites.h"

#include "dialect/records.h"
#include "dialect/rock.h"
#include "scalar/expr.h"
#include "support/tosa.h"

#include <ctype.h>

// Each text sees its operands as %x, %y and %z, of the types !x, !y and !z, with elements !ex, !ey and !ez,
// and gives !r.
static const char preamble[] = "%c0 = arith.constant 0 : index\n"
                               "%c1 = arith.constant 1 : index\n"
                               "%c2 = arith.constant 2 : index\n";

// Floats are summed in f64, since a long row would drift by more than a kernel may. {0} widens, {1} combines
// and {2} narrows.
static const char scan_text[] =
    "%outer = tensor.dim %x, %c0 : !x\n"
    "%length = tensor.dim %x, %c1 : !x\n"
    "%inner = tensor.dim %x, %c2 : !x\n"
    "%r = scf.for %o = %c0 to %outer step %c1 iter_args(%ro = %x) -> !x {\n"
    "  %ri_end = scf.for %i = %c0 to %inner step %c1 iter_args(%ri = %ro) -> !x {\n"
    "    %first = tensor.extract %ri[%o, %c0, %i] : !x\n"
    "    %start = {0} %first : !ex to !wide\n"
    "    %rk_end:2 = scf.for %k = %c1 to %length step %c1 iter_args(%rk = %ri, %total = %start) -> (!x, "
    "!wide) {\n"
    "      %element = tensor.extract %rk[%o, %k, %i] : !x\n"
    "      %term = {0} %element : !ex to !wide\n"
    "      %next = {1} %total, %term : !wide\n"
    "      %narrow = {2} %next : !wide to !ex\n"
    "      %stored = tensor.insert %narrow into %rk[%o, %k, %i] : !x\n"
    "      scf.yield %stored, %next : !x, !wide\n"
    "    }\n"
    "    scf.yield %rk_end#0 : !x\n"
    "  }\n"
    "  scf.yield %ri_end : !x\n"
    "}\n";

// A merge sort of the positions of each row of [rows, length], between two planes. {0} says whether %late
// goes strictly before %early, as %overtakes. {1} is the number of passes, which is even.
static const char order_text[] =
    "%rows = tensor.dim %x, %c0 : !x\n"
    "%length = tensor.dim %x, %c1 : !x\n"
    "%last = arith.subi %length, %c1 : index\n"
    "%passes = arith.constant {1} : index\n"
    "%start = tensor.generate {\n"
    "^bb0(%plane: index, %row: index, %k: index):\n"
    "  %position = arith.index_cast %k : index to i32\n"
    "  tensor.yield %position : i32\n"
    "} : !r\n"
    "%r = scf.for %pass = %c0 to %passes step %c1 iter_args(%rp = %start) -> !r {\n"
    "  %from = arith.andi %pass, %c1 : index\n"
    "  %to = arith.xori %from, %c1 : index\n"
    "  %run = arith.shli %c1, %pass : index\n"
    "  %pair = arith.muli %run, %c2 : index\n"
    "  %rr_end = scf.for %row = %c0 to %rows step %c1 iter_args(%rr = %rp) -> !r {\n"
    "    %rl_end = scf.for %low = %c0 to %length step %pair iter_args(%rl = %rr) -> !r {\n"
    "      %far_middle = arith.addi %low, %run : index\n"
    "      %middle = arith.minui %far_middle, %length : index\n"
    "      %far_high = arith.addi %low, %pair : index\n"
    "      %high = arith.minui %far_high, %length : index\n"
    "      %rk_end:3 = scf.for %k = %low to %high step %c1 iter_args(%rk = %rl, %a = %low, %b = %middle) -> "
    "(!r, index, index) {\n"
    "        %a_inside = arith.minui %a, %last : index\n"
    "        %b_inside = arith.minui %b, %last : index\n"
    "        %of_a = tensor.extract %rk[%from, %row, %a_inside] : !r\n"
    "        %of_b = tensor.extract %rk[%from, %row, %b_inside] : !r\n"
    "        %at_a = arith.index_cast %of_a : i32 to index\n"
    "        %at_b = arith.index_cast %of_b : i32 to index\n"
    "        %early = tensor.extract %x[%row, %at_a] : !x\n"
    "        %late = tensor.extract %x[%row, %at_b] : !x\n"
    "        {0}"
    "        %a_is_over = arith.cmpi eq, %a, %middle : index\n"
    "        %b_remains = arith.cmpi ult, %b, %high : index\n"
    "        %b_wins = arith.andi %b_remains, %overtakes : i1\n"
    "        %takes_b = arith.ori %a_is_over, %b_wins : i1\n"
    "        %taken = arith.select %takes_b, %of_b, %of_a : i32\n"
    "        %stored = tensor.insert %taken into %rk[%to, %row, %k] : !r\n"
    "        %after_a = arith.addi %a, %c1 : index\n"
    "        %after_b = arith.addi %b, %c1 : index\n"
    "        %next_a = arith.select %takes_b, %a, %after_a : index\n"
    "        %next_b = arith.select %takes_b, %after_b, %b : index\n"
    "        scf.yield %stored, %next_a, %next_b : !r, index, index\n"
    "      }\n"
    "      scf.yield %rk_end#0 : !r\n"
    "    }\n"
    "    scf.yield %rl_end : !r\n"
    "  }\n"
    "  scf.yield %rr_end : !r\n"
    "}\n";

// Whether {0} is less than {1}.
static const char less_integer_text[] = "%overtakes = arith.cmpi slt, {0}, {1} : !ex\n";
static const char less_float_text[] = "%is_number = arith.cmpf ord, {0}, {0} : !ex\n"
                                      "%is_less_or_nan = arith.cmpf ult, {0}, {1} : !ex\n"
                                      "%overtakes = arith.andi %is_number, %is_less_or_nan : i1\n";

// {0} adds.
static const char scatter_add_text[] =
    "%batches = tensor.dim %z, %c0 : !z\n"
    "%writes = tensor.dim %z, %c1 : !z\n"
    "%columns = tensor.dim %z, %c2 : !z\n"
    "%rows = tensor.dim %x, %c1 : !x\n"
    "%r = scf.for %n = %c0 to %batches step %c1 iter_args(%rn = %x) -> !x {\n"
    "  %rw_end = scf.for %w = %c0 to %writes step %c1 iter_args(%rw = %rn) -> !x {\n"
    "    %number = tensor.extract %y[%n, %w] : !y\n"
    "    %row = arith.index_cast %number : !ey to index\n"
    "    %is_inside = arith.cmpi ult, %row, %rows : index\n"
    "    %count = arith.select %is_inside, %columns, %c0 : index\n"
    "    %rc_end = scf.for %c = %c0 to %count step %c1 iter_args(%rc = %rw) -> !x {\n"
    "      %old = tensor.extract %rc[%n, %row, %c] : !x\n"
    "      %term = tensor.extract %z[%n, %w, %c] : !z\n"
    "      %new = {0} %old, %term : !ex\n"
    "      %stored = tensor.insert %new into %rc[%n, %row, %c] : !x\n"
    "      scf.yield %stored : !x\n"
    "    }\n"
    "    scf.yield %rc_end : !x\n"
    "  }\n"
    "  scf.yield %rw_end : !x\n"
    "}\n";

// {0} is zero, {1} multiplies and {2} adds.
static const char grouped_text[] =
    "%rows = tensor.dim %x, %c0 : !x\n"
    "%groups = tensor.dim %y, %c0 : !y\n"
    "%depth = tensor.dim %y, %c1 : !y\n"
    "%columns = tensor.dim %y, %c2 : !y\n"
    "%zero = arith.constant {0} : !ex\n"
    "%empty = tensor.empty() : !r\n"
    "%zeros = linalg.fill ins(%zero : !ex) outs(%empty : !r) -> !r\n"
    "%r, %reached = scf.for %g = %c0 to %groups step %c1 iter_args(%rg = %zeros, %start = %c0) -> (!r, "
    "index) {\n"
    "  %number = tensor.extract %z[%g] : !z\n"
    "  %stated = arith.index_cast %number : !ez to index\n"
    "  %inside = arith.minsi %stated, %rows : index\n"
    "  %end = arith.maxsi %inside, %start : index\n"
    "  %rm_end = scf.for %m = %start to %end step %c1 iter_args(%rm = %rg) -> !r {\n"
    "    %rk_end = scf.for %k = %c0 to %depth step %c1 iter_args(%rk = %rm) -> !r {\n"
    "      %a = tensor.extract %x[%m, %k] : !x\n"
    "      %rn_end = scf.for %n = %c0 to %columns step %c1 iter_args(%rn = %rk) -> !r {\n"
    "        %b = tensor.extract %y[%g, %k, %n] : !y\n"
    "        %old = tensor.extract %rn[%m, %n] : !r\n"
    "        %product = {1} %a, %b : !ex\n"
    "        %new = {2} %old, %product : !ex\n"
    "        %stored = tensor.insert %new into %rn[%m, %n] : !r\n"
    "        scf.yield %stored : !r\n"
    "      }\n"
    "      scf.yield %rn_end : !r\n"
    "    }\n"
    "    scf.yield %rk_end : !r\n"
    "  }\n"
    "  scf.yield %rm_end, %end : !r, index\n"
    "}\n";

#define WORDS(...) ((const char *[]){__VA_ARGS__})

static const char *with_words(Arena *arena, const char *text, const char *const *words) {
  const char *brace = text;
  while (*brace && !(brace[0] == '{' && isdigit(brace[1])))
    brace++;
  if (!*brace)
    return text;
  return arena_printf(arena, "%.*s%s%s", (int)(brace - text), text, words[brace[1] - '0'],
                      with_words(arena, brace + 3, words));
}

// Builds the text's ops, and gives its %r.
static MlirValue spelled(Builder *b, const char *text, const char *const *words, Values operands,
                         MlirType result) {
  Arena *arena = b->arena;
  const char *types =
      arena_printf(arena, "!r = %s\n!wide = %s\n", type_text(arena, result),
                   holds_floats(operands.at[0]) ? "f64" : type_text(arena, stated_element(operands.at[0])));
  const char *arguments = "";
  for (int i = 0; i < operands.count; i++) {
    char name = (char)('x' + i);
    types =
        arena_printf(arena, "%s!%c = %s\n!e%c = %s\n", types, name, type_text(arena, type_of(operands.at[i])),
                     name, type_text(arena, stated_element(operands.at[i])));
    arguments = arena_printf(arena, "%s%s%%%c: !%c", arguments, i ? ", " : "", name, name);
  }
  const char *source = arena_printf(arena, "%sfunc.func @spelled(%s) -> !r {\n%s%sreturn %%r : !r\n}", types,
                                    arguments, preamble, with_words(arena, text, words));
  MlirOperation function = mlirOperationCreateParse(b->context, string_ref(source), string_ref("reference"));
  MlirBlock body = op_block(function, 0);
  for (int i = 0; i < operands.count; i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i), operands.at[i]);
  MlirOperation end = mlirBlockGetTerminator(body);
  MlirValue value = op_operand(end, 0);
  for (MlirOperation op; !mlirOperationEqual(op = mlirBlockGetFirstOperation(body), end);)
    mlirOperationMoveBefore(op, b->before);
  mlirOperationDestroy(function);
  return value;
}

static MlirValue around_axis(Builder *b, MlirValue x, int64_t axis) {
  int64_t extents[] = {1, extent_of(x, (int)axis), 1};
  for (int i = 0; i < rank_of(x); i++)
    extents[i < axis ? 0 : 2] *= i == axis ? 1 : extent_of(x, i);
  return reshaped(b, x, COUNT(extents), extents);
}

static void spell_scan(Builder *b, MlirOperation op) {
  MlirValue x = around_axis(b, op_operand(op, 0), op_integer(op, "axis"));
  const OpcodeRow *combiner = &opcodes[combiner_of(op_attribute(op, "combiner"))];
  bool widens = holds_floats(x) && type_bits(type_of(x)) < 64;
  const char **words = WORDS(widens ? "arith.extf" : "arith.bitcast",
                             holds_floats(x) ? combiner->float_op : combiner->integer_op,
                             widens ? "arith.truncf" : "arith.bitcast");
  replace(op, reshaped_like(b, spelled(b, scan_text, words, VALUES(x), type_of(x)), op_result(op, 0)));
}

static void spell_sort(Builder *b, MlirOperation op) {
  int64_t axis = op_integer(op, "axis"), kept = extent_of(op_result(op, 0), (int)axis);
  MlirValue lines = with_last_two_swapped(b, around_axis(b, op_operand(op, 0), axis));
  int64_t outer = extent_of(lines, 0), inner = extent_of(lines, 1), length = extent_of(lines, 2),
          rows = outer * inner;
  bool descends = op_is_row(op, &rock_sort_op) ? op_attribute(op, "descending").ptr != nullptr
                                               : !op_attribute(op, "smallest").ptr;
  const char *less = with_words(b->arena, holds_floats(lines) ? less_float_text : less_integer_text,
                                descends ? WORDS("%early", "%late") : WORDS("%late", "%early"));
  int passes = 0;
  while (1LL << passes < length)
    passes += 2;
  MlirType i32 = integer_type(b->context, 32);
  MlirValue planes = spelled(b, order_text, WORDS(less, arena_printf(b->arena, "%d", passes)),
                             VALUES(reshaped(b, lines, 2, (int64_t[]){rows, length})),
                             tensor_like(NUMBERS(2, rows, length), i32));
  const int64_t first[] = {1, rows, kept};
  MlirValue order =
      BUILD(b, "tosa.slice",
            .operands = VALUES(planes, shape_constant(b, 3, (int64_t[3]){}), shape_constant(b, 3, first)),
            .type = tensor_like(NUMBERS(first[0], first[1], first[2]), i32));
  MlirValue values = BUILD(b, "tosa.gather",
                           .operands = VALUES(reshaped(b, lines, 3, (int64_t[]){rows, length, 1}),
                                              reshaped(b, order, 2, first + 1)),
                           .type = tensor_like(NUMBERS(rows, kept, 1), stated_element(lines)));
  const MlirValue results[] = {values, cast_to(b, order, stated_element(op_result(op, 1)))};
  for (int i = 0; i < COUNT(results); i++) {
    MlirValue along = with_last_two_swapped(b, reshaped(b, results[i], 3, (int64_t[]){outer, inner, kept}));
    mlirValueReplaceAllUsesOfWith(op_result(op, i), reshaped_like(b, along, op_result(op, i)));
  }
  mlirOperationDestroy(op);
}

static MlirValue scattered(Builder *b, MlirValue base, MlirValue rows, MlirValue terms) {
  MlirType wide = holds_floats(base) ? mlirF64TypeGet(b->context) : stated_element(base);
  MlirValue sums = spelled(b, scatter_add_text, WORDS(holds_floats(base) ? "arith.addf" : "arith.addi"),
                           VALUES(cast_to(b, base, wide), rows, cast_to(b, terms, wide)),
                           with_element(b, type_of(base), wide));
  return cast_to(b, sums, stated_element(base));
}

static void spell_scatter_add(Builder *b, MlirOperation op) {
  replace(op, scattered(b, op_operand(op, 0), op_operand(op, 1), op_operand(op, 2)));
}

static MlirValue column_of(Builder *b, MlirValue like, MlirType element, int64_t value) {
  return filled(b, tensor_like(NUMBERS(extent_of(like, 0), extent_of(like, 1), 1), element), value);
}

static void spell_histogram(Builder *b, MlirOperation op) {
  MlirValue bins = op_operand(op, 0), counts = op_result(op, 0);
  MlirType element = stated_element(counts);
  replace(op, reshaped_like(
                  b, scattered(b, column_of(b, counts, element, 0), bins, column_of(b, bins, element, 1)),
                  counts));
}

static void spell_grouped_matmul(Builder *b, MlirOperation op) {
  MlirValue result = op_result(op, 0);
  MlirType element = stated_element(result);
  const char **words = holds_floats(result) ? WORDS("0.0", "arith.mulf", "arith.addf")
                                            : WORDS("0", "arith.muli", "arith.addi");
  replace(op, spelled(b, grouped_text, words,
                      VALUES(cast_to(b, op_operand(op, 0), element), cast_to(b, op_operand(op, 1), element),
                             op_operand(op, 2)),
                      type_of(result)));
}

// {0} is an affine map from a position in the box to its place in the storage.
static const char strided_view_text[] = "%r = tensor.generate {\n"
                                        "^bb0(%i: index):\n"
                                        "  %place = affine.apply {0}(%i)\n"
                                        "  %element = tensor.extract %x[%place] : !x\n"
                                        "  tensor.yield %element : !ex\n"
                                        "} : !r\n";

static const char strided_store_text[] =
    "%count = tensor.dim %x, %c0 : !x\n"
    "%r = scf.for %i = %c0 to %count step %c1 iter_args(%ri = %y) -> !r {\n"
    "  %place = affine.apply {0}(%i)\n"
    "  %element = tensor.extract %x[%i] : !x\n"
    "  %stored = tensor.insert %element into %ri[%place] : !r\n"
    "  scf.yield %stored : !r\n"
    "}\n";

static const char *place_map(Arena *arena, MlirOperation op, MlirValue box) {
  const char *sum = "0";
  int64_t weight = 1;
  for (int axis = rank_of(box) - 1; axis >= 0; weight *= extent_of(box, axis--))
    sum = arena_printf(arena, "%s + ((i floordiv %ld) mod %ld) * %ld", sum, (long)weight,
                       (long)extent_of(box, axis),
                       (long)mlirDenseI64ArrayGetElement(op_attribute(op, "strides"), axis));
  return arena_printf(arena, "affine_map<(i) -> (%s)>", sum);
}

static void spell_strided_view(Builder *b, MlirOperation op) {
  MlirValue box = op_result(op, 0);
  MlirType flat = tensor_like(NUMBERS(element_count(type_of(box))), stated_element(box));
  replace(op, reshaped_like(b,
                            spelled(b, strided_view_text, WORDS(place_map(b->arena, op, box)),
                                    VALUES(op_operand(op, 0)), flat),
                            box));
}

// Gaps are zeros, as rock-run starts them.
static void spell_strided_store(Builder *b, MlirOperation op) {
  MlirValue box = op_operand(op, 0), storage = op_result(op, 0);
  MlirValue flat = reshaped(b, box, 1, (int64_t[]){element_count(type_of(box))});
  replace(op, spelled(b, strided_store_text, WORDS(place_map(b->arena, op, box)),
                      VALUES(flat, filled_like(b, storage, 0)), type_of(storage)));
}

void spell_out_source_ops(Arena *arena, MlirOperation module) {
  static const struct {
    const OpDef *def;
    void (*spell)(Builder *b, MlirOperation op);
  } rows[] = {{&rock_scan_op, spell_scan},
              {&rock_sort_op, spell_sort},
              {&rock_top_k_op, spell_sort},
              {&rock_histogram_op, spell_histogram},
              {&rock_scatter_add_op, spell_scatter_add},
              {&rock_grouped_matmul_op, spell_grouped_matmul},
              {&rock_strided_view_op, spell_strided_view},
              {&rock_strided_store_op, spell_strided_store}};
  Operations ops = ops_within(arena, module);
  for (int i = 0; i < ops.count; i++) {
    const OpDef *def = bridge_op_def(ops.at[i]);
    Builder b = builder_before(arena, ops.at[i]);
    for (int row = 0; row < COUNT(rows); row++)
      if (def == rows[row].def)
        rows[row].spell(&b, ops.at[i]);
  }
}
