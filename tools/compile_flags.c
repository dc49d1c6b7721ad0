#include "tools/compile_flags.h"

#include "tools/status_line.h"

#include <stdio.h>
#include <string.h>

enum { FIRST_FLAG = 1024, HELP_COLUMN = 21 };

static bool is_offered(RockOptionInfo info, const struct option *own, Purpose purpose) {
  while (own->name && strcmp(own->name, info.name) != 0)
    own++;
  return !own->name && (info.shapesCode || purpose == FOR_COMPILING);
}

const struct option *with_compile_flags(Arena *arena, const struct option *own, Purpose purpose) {
  LIST(struct option) rows = {};
  for (int i = 0; own[i].name; i++)
    PUSH(arena, rows, own[i]);
  RockOptionInfo info;
  for (int i = 0; (info = rockOptionGetInfo(i)).name; i++)
    if (is_offered(info, own, purpose))
      PUSH(arena, rows,
           (struct option){info.name, info.placeholder ? required_argument : no_argument, nullptr,
                           FIRST_FLAG + i});
  PUSH(arena, rows, (struct option){});
  return rows.at;
}

void print_compile_flags(const struct option *own, Purpose purpose) {
  RockOptionInfo info;
  for (int i = 0; (info = rockOptionGetInfo(i)).name; i++) {
    if (!is_offered(info, own, purpose))
      continue;
    int width = printf("  --%s %s", info.name, info.placeholder ? info.placeholder : "");
    printf("%*s%s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", info.help,
           info.repeats ? "; may repeat" : "");
  }
}

bool take_compile_flag(Arena *arena, int flag, const char *value, CompileFlags *flags) {
  RockOptionInfo info = rockOptionGetInfo(flag - FIRST_FLAG);
  if (info.name)
    PUSH(arena, *flags, (RockOption){info.name, info.placeholder ? value : nullptr});
  return info.name;
}

bool succeeded(RockError failure, Error *error) {
  bool ok = rockErrorIsNull(failure) || fail(error, "%s", rockErrorGetMessage(failure));
  rockErrorDestroy(failure);
  return ok;
}

static void print_line(const char *text, void *) {
  status_clear();
  fprintf(stderr, "%s\n", text);
}

bool succeeded_or_print(RockError failure) {
  if (rockErrorIsNull(failure))
    return true;
  print_line(rockErrorGetMessage(failure), nullptr);
  rockErrorDestroy(failure);
  return false;
}

static void show_progress(intptr_t done, intptr_t kernels, void *) {
  if (done < kernels)
    status_show("compiled %td of %td kernels", done, kernels);
  else
    status_clear();
}

RockObserver terminal_observer(void) {
  return (RockObserver){.diagnostics = print_line, .progress = show_progress};
}
