// The oracle accepts right results and nothing else. The results here are made by hand, not by a kernel.
#include "verify/oracle.h"
#include "driver/register.h"
#include "verify/test_data.h"
#include "verify/uses.h"

#include <math.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
  Arena arena;
  MlirContext context;
  MlirOperation function;
  Tensor inputs[3], result;
  Oracle oracle;
  Text report;
} Trial;

static int start(void **state) {
  Trial *t = *state = test_calloc(1, sizeof(Trial));
  t->context = rock_context_create();
  t->report.arena = &t->arena;
  return 0;
}

static int finish(void **state) {
  Trial *t = *state;
  for (int i = 0; i < COUNT(t->inputs); i++)
    tensor_free(&t->inputs[i]);
  tensor_free(&t->result);
  oracle_free(&t->oracle);
  mlirOperationDestroy(mlirOperationGetParentOperation(t->function));
  mlirContextDestroy(t->context);
  arena_free(&t->arena);
  test_free(t);
  return 0;
}

static void load(Trial *t, const char *text) {
  MlirModule module = mlirModuleCreateParse(t->context, string_ref(text));
  assert_non_null(module.ptr);
  t->function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  for (int i = 0; i < mlirBlockGetNumArguments(op_block(t->function, 0)); i++)
    assert_true(draw_argument(t->function, i, 1, &t->inputs[i]));
}

// Leaves a result of zeros to be filled in.
static void consult(Trial *t, ElementType element) {
  assert_true(oracle_compute(t->function, t->inputs, &t->oracle));
  TensorType type = t->oracle.literal.at[0].type;
  type.element = element;
  assert_true(tensor_create(&type, &t->result, &(Error){}));
}

static bool accepts(Trial *t) { return oracle_judge(&t->oracle, &t->result, &t->report); }

static bool accepts_with(Trial *t, int64_t index, double value) {
  double old = tensor_get(&t->result, index);
  tensor_set(&t->result, index, value);
  bool accepted = accepts(t);
  tensor_set(&t->result, index, old);
  return accepted;
}

static void each_row_has_its_own_bound(void **state) {
  Trial *t = *state;
  load(t, "func.func @f(%x: tensor<3x32xf16>) -> tensor<3x32xf16> {"
          "  %y = tosa.add %x, %x : (tensor<3x32xf16>, tensor<3x32xf16>) -> tensor<3x32xf16>"
          "  return %y : tensor<3x32xf16> }");
  const double rows[] = {500, 0.5, 0};
  for (int i = 0; i < 96; i++)
    tensor_set(&t->inputs[0], i, rows[i / 32]);
  consult(t, ELEMENT_F16);
  for (int i = 0; i < 96; i++)
    tensor_set(&t->result, i, 2 * rows[i / 32]);
  assert_true(accepts(t));
  assert_true(accepts_with(t, 5, 1003));
  assert_false(accepts_with(t, 5, 1005));
  assert_non_null(strstr(t->report.chars, "1 of 96 elements are wrong; [0, 5] is 1005, not 1000"));
  assert_false(accepts_with(t, 40, 1.01));
  assert_false(accepts_with(t, 95, 1e-6));
  assert_false(accepts_with(t, 0, NAN));
  assert_false(accepts_with(t, 0, INFINITY));
}

static void a_matmul_sums_in_f32(void **state) {
  Trial *t = *state;
  load(t, "func.func @f(%a: tensor<1x1x4096xf16> {rock.values = array<f32: 1.0>},"
          "             %b: tensor<1x4096x1xf16> {rock.values = array<i32: 1>}) -> tensor<1x1x1xf16> {"
          "  %z = arith.constant dense<0.0> : tensor<1xf16>"
          "  %c = tosa.matmul %a, %b, %z, %z : (tensor<1x1x4096xf16>, tensor<1x4096x1xf16>,"
          "      tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x1xf16>"
          "  return %c : tensor<1x1x1xf16> }");
  consult(t, ELEMENT_F16);
  assert_true(accepts_with(t, 0, 4096));
  assert_false(accepts_with(t, 0, 2048)); // where a sum of ones in f16 stops
}

static void a_masked_row_is_nan_or_zero(void **state) {
  Trial *t = *state;
  load(t, "!s = tensor<1x1x2xf32> !r = tensor<1x1x1xf32>"
          "func.func @f(%s: !s {rock.values = array<f32: 0xFF800000>}, %v: tensor<1x2x1xf32>) -> !r {"
          "  %z = arith.constant dense<0.0> : tensor<1xf32>"
          "  %shift = arith.constant dense<0> : tensor<1xi8>"
          "  %m = tosa.reduce_max %s {axis = 2 : i32} : (!s) -> !r"
          "  %d = tosa.sub %s, %m : (!s, !r) -> !s"
          "  %e = tosa.exp %d : (!s) -> !s"
          "  %l = tosa.reduce_sum %e {axis = 2 : i32} : (!s) -> !r"
          "  %i = tosa.reciprocal %l : (!r) -> !r"
          "  %p = tosa.mul %e, %i, %shift : (!s, !r, tensor<1xi8>) -> !s"
          "  %o = tosa.matmul %p, %v, %z, %z : (!s, tensor<1x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> !r"
          "  return %o : !r }");
  consult(t, ELEMENT_F32);
  assert_true(accepts_with(t, 0, NAN));
  assert_true(accepts_with(t, 0, 0));
  assert_false(accepts_with(t, 0, 1e-9));
}

static void reads_are_clamped_and_stores_dropped(void **state) {
  Trial *t = *state;
  load(t, "!rows = tensor<1x3x1xi32> !at = tensor<1x3xi32>"
          "func.func @f(%x: !rows {rock.values = array<i32: 10, 20, 30>},"
          "             %from: !at {rock.values = array<i32: 900000000, -7, 1>},"
          "             %to: !at {rock.values = array<i32: 0, 1, 3>}) -> !rows {"
          "  %read = tosa.gather %x, %from : (!rows, !at) -> !rows"
          "  %y = tosa.scatter %x, %to, %read : (!rows, !at, !rows) -> !rows"
          "  return %y : !rows }");
  consult(t, ELEMENT_I32);
  tensor_set(&t->result, 0, 30);
  tensor_set(&t->result, 1, 10);
  assert_true(accepts_with(t, 2, 30));
  assert_false(accepts_with(t, 2, 31));
}

static void indices_are_valid_and_distinct(void **state) {
  Trial *t = *state;
  load(t, "!at = tensor<1x8xi32>"
          "func.func @f(%x: tensor<1x40x1xf32>, %page: !at) -> tensor<1x8x1xf32> {"
          "  %shift = arith.constant dense<0> : tensor<1xi8>"
          "  %size = arith.constant dense<4> : !at"
          "  %slot = arith.constant dense<[[0, 1, 2, 3, 4, 5, 6, 7]]> : !at"
          "  %first = tosa.mul %page, %size, %shift : (!at, !at, tensor<1xi8>) -> !at"
          "  %i = tosa.add %slot, %first : (!at, !at) -> !at"
          "  %y = tosa.gather %x, %i : (tensor<1x40x1xf32>, !at) -> tensor<1x8x1xf32>"
          "  return %y : tensor<1x8x1xf32> }");
  bool seen[9] = {};
  for (int i = 0; i < 8; i++) {
    uint64_t page = tensor_bits(&t->inputs[1], i);
    assert_in_range(page, 0, 8); // 4 x 8 + 7 is the last row
    assert_false(seen[page]);
    seen[page] = true;
  }
}

static void a_length_keeps_a_key(void **state) {
  Trial *t = *state;
  load(t, "func.func @f(%length: tensor<1xi32>) -> tensor<6xi1> {"
          "  %key = arith.constant dense<[0, 1, 2, 3, 4, 5]> : tensor<6xi32>"
          "  %dropped = tosa.greater_equal %key, %length : (tensor<6xi32>, tensor<1xi32>) -> tensor<6xi1>"
          "  return %dropped : tensor<6xi1> }");
  Range range;
  assert_true(valid_range(&t->arena, mlirBlockGetArgument(op_block(t->function, 0), 0), &range));
  assert_int_equal(range.low, 1);
  assert_int_equal(range.high, 5);
}

#define TRIAL(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void) {
  const struct CMUnitTest tests[] = {
      TRIAL(each_row_has_its_own_bound),     TRIAL(a_matmul_sums_in_f32),
      TRIAL(a_masked_row_is_nan_or_zero),    TRIAL(reads_are_clamped_and_stores_dropped),
      TRIAL(indices_are_valid_and_distinct), TRIAL(a_length_keeps_a_key),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
