// Just enough SVG: boxes and labels, on a page that grows to hold them.
#pragma once

#include "support/text.h"

typedef struct {
  Text body;
  int width, height;
} Svg; // starts as {.body = {.arena = arena}}

typedef struct {
  int x, y, width, height;
} Box;

typedef enum {
  LABEL_TITLE,
  LABEL_BODY,
  LABEL_LEFT,
  LABEL_CENTRE,
  LABEL_RIGHT
} LabelStyle; // the last three are small

// All text is escaped. `tooltip` may be null.
void svg_box(Svg *svg, Box box, const char *colour, const char *tooltip);
[[gnu::format(printf, 5, 6)]] void svg_label(Svg *svg, int x, int baseline, LabelStyle style,
                                             const char *format, ...);

const char *svg_document(const Svg *svg);
