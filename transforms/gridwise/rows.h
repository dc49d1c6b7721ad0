// The rewrites that bring a row kernel to the speed of its bytes, in the order in which they are applied.
#pragma once

#include "transforms/gridwise/accesses.h"
#include "transforms/gridwise/tiling.h"

// Where a guard keeps a padded coordinate within its dimension, the read need not wrap it as well.
Kernel without_wrapping(const Kernel *kernel);

// Renumbers the rows, and their elements, so that neighbours are neighbours in memory. A map whose reads and
// writes disagree about that gets a k, along which the others run.
Kernel renumber_rows(const Kernel *rows);
bool needs_renumbering(const Kernel *rows);
AxisDigit fastest_digit(const Kernel *rows); // of m, once it is renumbered

// Spells out a short window, for several neighbouring results at once.
Kernel write_out_window(const Chip *chip, const Kernel *rows);

// Whether lanes take neighbouring rows, and not neighbouring elements of one.
bool lies_across_rows(const Kernel *rows);
bool has_crosswise_access(const Kernel *rows); // a heavy one, that runs along the other axis

// For `count` rows, on so many waves, or on any number if that is 0. It may be too short, if they are too
// few.
Layout choose_ordered_layout(const Chip *chip, const Kernel *rows, int64_t count, int64_t waves);

// One launch of a split kernel: `parts` has a batch for each part of a row. If it stores partial results,
// `combine` merges them.
typedef struct {
  Kernel parts, combine;
} RowStage;

typedef LIST(RowStage) RowStages;

int64_t choose_part_length(const Chip *chip, const Kernel *rows); // that of a row, if it is best left whole
int count_stages(const Kernel *rows);                             // 0 if it cannot be split
RowStages split_rows(Builder *b, const Kernel *rows, int64_t part_length);
