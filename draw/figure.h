// The picture of how one wave reads one operand from LDS.
#pragma once

#include "draw/svg.h"
#include "layout/lds.h"
#include "target/chips.h"

typedef struct {
  const char *title, *element_type;
  const Chip *chip;
  LdsLayout lds;
  Layout fetch, wanted; // they differ if the read is transposed
  bool transposed;
  int run; // the elements that a lane fetches at once
} OperandRead;

// Draws below all that the page holds.
void draw_figure(Svg *svg, const OperandRead *read);
