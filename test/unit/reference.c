// What the reference gives for ops that upstream lacks or misreads, against numbers worked out by definition.
#include "driver/register.h"
#include "verify/oracle.h"
#include "verify/test_data.h"

#include <setjmp.h>

#include <cmocka.h>

enum { MAX_INPUTS = 3 };

typedef struct {
  MlirContext context;
  MlirModule module;
  Tensor inputs[MAX_INPUTS];
  Oracle oracle;
} Computed;

static const Tensor *compute(const char *text, Computed *c) {
  *c = (Computed){.context = rock_context_create()};
  c->module = mlirModuleCreateParse(c->context, string_ref(text));
  assert_non_null(c->module.ptr);
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(c->module));
  for (int i = 0; i < mlirBlockGetNumArguments(op_block(function, 0)); i++)
    assert_true(draw_argument(function, i, 1, &c->inputs[i]));
  assert_true(oracle_compute(function, c->inputs, &c->oracle));
  return c->oracle.readings[READ_LITERALLY].at;
}

static void release(Computed *c) {
  oracle_free(&c->oracle);
  for (int i = 0; i < MAX_INPUTS; i++)
    tensor_free(&c->inputs[i]);
  mlirModuleDestroy(c->module);
  mlirContextDestroy(c->context);
}

static int64_t integer_at(const Tensor *tensor, int64_t i) { return (int64_t)tensor_get(tensor, i); }

static void ops_read_unsigned_numbers(void **) {
  static const char frame[] =
      "!x = tensor<1x1x2x1xui8> !one = tensor<1x1x1x1xui8> !z = tensor<1xui8> !s = tensor<1xi8>"
      "!w = tensor<1x1x2x1xi8> !sum = tensor<1x1x1x1xi32> !wide = tensor<1x1x2x1xi32>"
      "!b = tensor<1xi32> !y = %s "
      "func.func @f(%%x: !x {rock.values = array<i32: 100, 201>}, %%w: !w {rock.values = array<i32: 1, -2>})"
      "    -> !y {"
      "  %%z = \"tosa.const\"() <{values = dense<0> : !z}> : () -> !z"
      "  %%s = \"tosa.const\"() <{values = dense<0> : !s}> : () -> !s"
      "  %%b = \"tosa.const\"() <{values = dense<0> : !b}> : () -> !b"
      "  %%r = tosa.reverse %%x {axis = 2 : i32} : (!x) -> !x"
      "  %s -> !y"
      "  return %%y : !y }";
#define WINDOW "kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
#define FILTER                                                                                               \
  "acc_type = i32, dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
  static const struct {
    const char *type, *ops;
    int64_t last; // element of the result
  } rows[] = {
      {"!one", "%y = tosa.max_pool2d %x {" WINDOW "} : (!x)", 201},
      {"!one", "%y = tosa.avg_pool2d %x, %z, %z {acc_type = i32, " WINDOW "} : (!x, !z, !z)", 151},
      {"!sum", "%y = tosa.conv2d %x, %w, %b, %z, %s {" FILTER "} : (!x, !w, !b, !z, !s)", -302},
      {"tensor<1x1x2x2xi32>",
       "%f = tosa.transpose %w {perms = array<i32: 0, 1, 3, 2>} : (!w) -> tensor<1x1x1x2xi8>"
       "%y = tosa.depthwise_conv2d %x, %f, %b, %z, %s {" FILTER "} : (!x, tensor<1x1x1x2xi8>, !b, !z, !s)",
       -402},
      {"tensor<1x1x3x1xi32>",
       "%scale = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>"
       "%none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>"
       "%y = tosa.resize %x, %scale, %none, %none {mode = BILINEAR}"
       "    : (!x, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>)",
       402},
      {"!one", "%y = tosa.reduce_max %x {axis = 2 : i32} : (!x)", 201},
      {"!one", "%y = tosa.reduce_min %x {axis = 2 : i32} : (!x)", 100},
      {"!one", "%y = tosa.reduce_sum %x {axis = 2 : i32} : (!x)", 45},
      {"tensor<1x1x1xi32>", "%y = tosa.argmax %x {axis = 2 : i32} : (!x)", 1},
      {"!x", "%y = tosa.abs %x : (!x)", 201},
      {"!x", "%y = tosa.negate %x, %z, %z : (!x, !z, !z)", 0},
      {"!x", "%y = tosa.maximum %x, %r : (!x, !x)", 201},
      {"!wide", "%y = tosa.mul %x, %r, %s : (!x, !x, !s)", 20100},
      {"!wide", "%y = tosa.cast %x : (!x)", 201},
      {"!x",
       "%zeros = \"tosa.const\"() <{values = dense<0> : tensor<200xui8>}> : () -> tensor<200xui8>"
       "%top = \"tosa.const\"() <{values = dense<250> : tensor<56xui8>}> : () -> tensor<56xui8>"
       "%t = tosa.concat %zeros, %top {axis = 0 : i32} : (tensor<200xui8>, tensor<56xui8>) -> tensor<256xui8>"
       "%y = tosa.table %x, %t : (!x, tensor<256xui8>)",
       250},
      {"!x",
       "%n = \"tosa.const\"() <{values = dense<1> : !x}> : () -> !x"
       "%y = tosa.arithmetic_right_shift %x, %n {round = false} : (!x, !x)",
       100},
      {"!wide",
       "%m = \"tosa.const\"() <{values = dense<1073741824> : !b}> : () -> !b"
       "%n = \"tosa.const\"() <{values = dense<29> : !s}> : () -> !s"
       "%y = tosa.rescale %x, %m, %n, %z, %b {scale32 = true, rounding_mode = SINGLE_ROUND,"
       "    per_channel = false, input_unsigned = false, output_unsigned = false} : (!x, !b, !s, !z, !b)",
       402},
  };
  for (int i = 0; i < COUNT(rows); i++) {
    Arena arena = {};
    Computed c;
    const Tensor *y = compute(arena_printf(&arena, frame, rows[i].type, rows[i].ops), &c);
    int64_t last = integer_at(y, tensor_elements(&y->type) - 1);
    if (last != rows[i].last)
      fail_msg("%s gives %ld", rows[i].ops, (long)last);
    release(&c);
    arena_free(&arena);
  }
}

// A row of 5 pixels with 6 channels, and 9 filters of 3 taps, in 3 groups.
enum { WIDTH = 5, CHANNELS = 6, FILTERS = 9, TAPS = 3, GROUPS = 3, DEPTH = CHANNELS / GROUPS };

static const Tensor *convolve(const char *op, const char *ones, const char *geometry, int width,
                              Computed *c) {
  Arena arena = {};
  const Tensor *y = compute(
      arena_printf(
          &arena,
          "!x = tensor<%sx5x6xi16> !w = tensor<9x%sx3x2xi8> !b = tensor<9xi48> !y = tensor<%sx%dx9xi48>"
          "func.func @f(%%x: !x {rock.values = array<i32: 32767, -32768, 7, 30000, -9, 1, 12345>},"
          "    %%w: !w, %%b: !b {rock.values = array<i64: -70000000000, 3>}) -> !y {"
          "  %%xz = \"tosa.const\"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>"
          "  %%wz = \"tosa.const\"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>"
          "  %%y = %s %%x, %%w, %%b, %%xz, %%wz {acc_type = i48, group = 3 : i64, %s}"
          "      : (!x, !w, !b, tensor<1xi16>, tensor<1xi8>) -> !y"
          "  return %%y : !y }",
          arena_printf(&arena, "1x%s", ones), ones, arena_printf(&arena, "1x%s", ones), width, op, geometry),
      c);
  arena_free(&arena);
  return y;
}

// Tap t joins input pixel p to output pixel `stride * p + direction * t + offset`.
static void check_convolution(const Computed *c, const Tensor *y, int stride, int direction, int offset) {
  for (int64_t i = 0; i < tensor_elements(&y->type); i++) {
    int64_t filter = i % FILTERS, group = filter / (FILTERS / GROUPS),
            sum = integer_at(&c->inputs[2], filter);
    for (int pixel = 0; pixel < WIDTH; pixel++)
      for (int tap = 0; tap < TAPS; tap++)
        for (int k = 0; k < DEPTH && (stride * pixel) + (direction * tap) + offset == i / FILTERS; k++)
          sum += integer_at(&c->inputs[0], (pixel * CHANNELS) + (group * DEPTH) + k) *
                 integer_at(&c->inputs[1], (((filter * TAPS) + tap) * DEPTH) + k);
    assert_int_equal(tensor_bits(y, i), sum);
  }
}

static void each_group_reads_its_own_channels(void **) {
  Computed c;
  const Tensor *y =
      convolve("tosa.conv2d", "1",
               "dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>", 5, &c);
  check_convolution(&c, y, 1, -1, 1);
  release(&c);
  y = convolve(
      "tosa.conv3d", "1x1",
      "dilation = array<i64: 1, 1, 2>, stride = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 2, 0>", 3,
      &c);
  check_convolution(&c, y, 1, -2, 2);
  release(&c);
  y = convolve("tosa.transpose_conv2d", "1", "stride = array<i64: 1, 2>, out_pad = array<i64: 0, 0, -1, 2>",
               12, &c);
  check_convolution(&c, y, 2, 1, -1);
  release(&c);
}

static void an_i48_sum_is_rescaled(void **) {
  Computed c;
  const Tensor *y = compute(
      "!a = tensor<1x1x8xi16> !b = tensor<1x8x1xi16> !z = tensor<1xi16> !sum = tensor<1x1x1xi48>"
      "!y = tensor<1x1x1xi16>"
      "func.func @f(%a: !a {rock.values = array<i32: -32768>}, %b: !b {rock.values = array<i32: 32000>})"
      "    -> (!sum, !y) {"
      "  %z = \"tosa.const\"() <{values = dense<0> : !z}> : () -> !z"
      "  %sum = tosa.matmul %a, %b, %z, %z : (!a, !b, !z, !z) -> !sum"
      "  %m = \"tosa.const\"() <{values = dense<3> : !z}> : () -> !z"
      "  %n = \"tosa.const\"() <{values = dense<22> : tensor<1xi8>}> : () -> tensor<1xi8>"
      "  %wide = \"tosa.const\"() <{values = dense<0> : tensor<1xi48>}> : () -> tensor<1xi48>"
      "  %y = tosa.rescale %sum, %m, %n, %wide, %z {scale32 = false, rounding_mode = SINGLE_ROUND,"
      "      per_channel = false, input_unsigned = false, output_unsigned = false}"
      "      : (!sum, !z, tensor<1xi8>, tensor<1xi48>, !z) -> !y"
      "  return %sum, %y : !sum, !y }",
      &c);
  assert_int_equal(tensor_bits(&y[0], 0), -32768LL * 32000 * 8);
  assert_int_equal(integer_at(&y[1], 0), -6000);
  release(&c);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ops_read_unsigned_numbers),
      cmocka_unit_test(each_group_reads_its_own_channels),
      cmocka_unit_test(an_i48_sum_is_rescaled),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
