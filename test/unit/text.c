// Text and lists keep their contents as they grow.
#include "support/text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static void text_survives_growth(void **) {
  Arena arena = {};
  Text text = {.arena = &arena};
  assert_string_equal(text_string(&text), "");
  for (int i = 0; i < 20000; i++)
    text_printf(&text, "%05d", i);
  assert_int_equal(text.length, 100000);
  assert_memory_equal(text.chars, "0000000001", 10);
  assert_string_equal(text.chars + 99990, "1999819999");
  arena_free(&arena);
}

static void list_survives_growth(void **) {
  Arena arena = {};
  LIST(int) squares = {};
  for (int i = 0; i < 1000; i++)
    PUSH(&arena, squares, i * i);
  for (int i = 0; i < 1000; i++)
    assert_int_equal(squares.at[i], i * i);
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(text_survives_growth),
                                     cmocka_unit_test(list_survives_growth)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
