#include "transforms/blockwise/dealing.h"

#include "layout/sizes.h"
#include "scalar/expr.h"
#include "support/numbers.h"

#include <math.h>

enum {
  MIN_SHARERS = 4,   // workgroups that read one head's keys at a time, or memory could not keep up
  MAX_ROUNDS = 256,  // that are played; later ones repeat them
  STARTING_WORK = 1, // of a tile, in units of its first row of keys
};

typedef struct {
  Arena *arena;
  int workgroups;
  int64_t heads, rows, columns;
} Deal;

// The work of the busiest workgroup. This follows place_by_heads and tile_in_round.
static double busiest(Deal deal, int64_t together) {
  int64_t *work = NEW(deal.arena, int64_t, deal.workgroups), most = 0;
  int64_t tiles = smaller(deal.heads * deal.rows * deal.columns, (int64_t)MAX_ROUNDS * deal.workgroups);
  for (int64_t tile = 0; tile < tiles; tile++) {
    int64_t round = tile / deal.workgroups, seat = tile % deal.workgroups;
    int64_t *own = &work[round % 2 ? deal.workgroups - 1 - seat : seat];
    *own += STARTING_WORK + deal.rows - (tile / deal.columns / together % deal.rows);
    most = larger(most, *own);
  }
  return (double)most;
}

// If the rows vary, this is a geometric mean over several counts of them.
static double typical_work(Deal deal, const Index *rows, int64_t together) {
  static const int eighths[] = {8, 4, 6, 11, 16};
  int count = rows->count ? COUNT(eighths) : 1;
  double product = 1;
  for (int i = 0; i < count; i++) {
    deal.rows = smaller(ceil_div(usual_value(rows) * eighths[i], 8), rows->range.high);
    product *= busiest(deal, together);
  }
  return pow(product, 1.0 / count);
}

int64_t heads_for_even_deal(int workgroups, const Index *heads, const Index *rows, int64_t columns) {
  const double worth_more_heads = 0.98; // which share less in the cache
  Deal deal = {.arena = pool_of(heads)->arena,
               .workgroups = workgroups,
               .heads = usual_value(heads),
               .columns = columns};
  int64_t best = 1;
  double least = typical_work(deal, rows, best);
  for (int64_t together = 2; together <= workgroups / MIN_SHARERS; together++) {
    double work = index_alignment(heads) % together ? INFINITY : typical_work(deal, rows, together);
    if (work < worth_more_heads * least) {
      least = work;
      best = together;
    }
  }
  return best;
}
