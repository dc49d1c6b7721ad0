#include "draw/svg.h"

#include "support/numbers.h"

#include <string.h>

enum { MARGIN = 16 };

static const struct {
  const char *name, *css;
  int character_width; // a generous guess, to leave room on the right
} styles[] = {
    [LABEL_TITLE] = {"title", "font-size:16px;font-weight:bold", 10},
    [LABEL_BODY] = {"body", "font-size:13px", 7},
    [LABEL_LEFT] = {"left", "font-size:10px;font-weight:bold", 7},
    [LABEL_CENTRE] = {"centre", "font-size:10px;text-anchor:middle", 3},
    [LABEL_RIGHT] = {"right", "font-size:10px;text-anchor:end", 0},
};

// A symbol's name may hold any bytes, and XML allows neither control characters nor broken UTF-8.
static void append_escaped(Text *out, const char *text) {
  for (; *text; text++)
    if (strchr("<>&", *text))
      text_printf(out, "&#%d;", *text);
    else
      text_append(out, *text >= ' ' && *text <= '~' ? text : "?", 1);
}

static void make_room(Svg *svg, int right, int bottom) {
  svg->width = (int)larger(svg->width, right);
  svg->height = (int)larger(svg->height, bottom);
}

void svg_box(Svg *svg, Box box, const char *colour, const char *tooltip) {
  text_printf(&svg->body, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"%s", box.x, box.y,
              box.width, box.height, colour, tooltip ? "><title>" : "/>\n");
  if (tooltip) {
    append_escaped(&svg->body, tooltip);
    text_printf(&svg->body, "</title></rect>\n");
  }
  make_room(svg, box.x + box.width, box.y + box.height);
}

void svg_label(Svg *svg, int x, int baseline, LabelStyle style, const char *format, ...) {
  Text label = {.arena = svg->body.arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&label, format, arguments);
  va_end(arguments);
  text_printf(&svg->body, "<text x=\"%d\" y=\"%d\" class=\"%s\">", x, baseline, styles[style].name);
  append_escaped(&svg->body, text_string(&label));
  text_printf(&svg->body, "</text>\n");
  make_room(svg, x + ((int)label.length * styles[style].character_width), baseline);
}

const char *svg_document(const Svg *svg) {
  Text out = {.arena = svg->body.arena};
  int width = svg->width + (2 * MARGIN), height = svg->height + (2 * MARGIN);
  text_printf(&out,
              "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n",
              width, height, width, height);
  text_printf(&out, "<style>\ntext{font-family:sans-serif;fill:#222}\nrect{stroke:#fff;stroke-width:1}\n");
  for (int i = 0; i < COUNT(styles); i++)
    text_printf(&out, ".%s{%s}\n", styles[i].name, styles[i].css);
  text_printf(&out, "</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n");
  text_printf(&out, "<g transform=\"translate(%d %d)\">\n%s</g>\n</svg>\n", MARGIN, MARGIN,
              text_string(&svg->body));
  return text_string(&out);
}
