// A gpu.launch_func as plain data.
#pragma once

#include "dialect/records.h"
#include "support/build.h"

typedef struct {
  int64_t grid[3], block[3], dynamic_lds_bytes; // 0 for a size that is no constant
  Values arguments;
} LaunchShape;

LaunchShape launch_shape(Arena *arena, MlirOperation launch);
void set_launch_shape(Arena *arena, MlirOperation launch, LaunchShape shape);
void launch_note(Arena *arena, MlirOperation launch, const char *note); // for --explain

// Only a driver can encode a view for bulk copies. The launch passes a placeholder, which names the view and
// the argument that it is of. Reading one is false for any other argument.
MlirValue build_view_placeholder(Builder *b, MlirType type, int argument, MlirAttribute view);
bool launch_view(Values arguments, int position, MlirValue *out_buffer, BulkView *out_view);

Operations launches_of(Arena *arena, MlirOperation kernel); // at the top level of the host's functions
