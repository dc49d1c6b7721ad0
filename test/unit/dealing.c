// The order of a causal attention's tiles, against a deal that is played by other means.
#include "transforms/blockwise/dealing.h"

#include "support/numbers.h"
#include "test/unit/dice.h"
#include "test/unit/workbench.h"

enum { WORKGROUPS = 132 };

// The busiest workgroup's steps, in percent of the mean.
static int64_t unevenness(int64_t heads, int64_t rows, int64_t together) {
  int64_t steps[WORKGROUPS] = {}, most = 0, all = 0;
  int seat = 0, direction = 1;
  for (int64_t first = 0; first < heads; first += together)
    for (int64_t row = rows; row > 0; row--)
      for (int64_t head = 0; head < together; head++) {
        steps[seat] += row;
        all += row;
        most = larger(most, steps[seat]);
        bool ends_round = seat + direction < 0 || seat + direction == WORKGROUPS;
        if (ends_round)
          direction = -direction;
        else
          seat += direction;
      }
  return 100 * most * WORKGROUPS / all;
}

static void the_deal_is_even(void **state) {
  ExprPool *pool = ((Workbench *)*state)->pool;
  static const struct {
    int64_t heads, rows;
  } cases[] = {{12, 86}, {32, 24}, {32, 43}, {32, 64}};
  for (int i = 0; i < COUNT(cases); i++) {
    int64_t heads = cases[i].heads, rows = cases[i].rows;
    int64_t together = heads_for_even_deal(WORKGROUPS, index_constant(&pool->indices, heads),
                                           index_constant(&pool->indices, rows), 1);
    assert_int_equal(heads % together, 0);
    assert_true(unevenness(heads, rows, together) < 108);
    int64_t worst = 0;
    for (int64_t other = 1; other <= heads; other++)
      worst = heads % other ? worst : larger(worst, unevenness(heads, rows, other));
    assert_true(worst > 115); // so the choice matters
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_deal_is_even)};
  return cmocka_run_group_tests(tests, workbench_open, workbench_close);
}
