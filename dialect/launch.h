// A gpu.launch_func as plain data.
#pragma once

#include "dialect/records.h"
#include "support/build.h"

typedef struct {
  int64_t grid[3], block[3], dynamic_lds_bytes; // 0 for a size that is no constant
  Values arguments;
  MlirAttribute workgroups; // a #rock.size, of which the grid's first extent is the most; or null
} LaunchShape;

// Holds that size, on a launch and on its kernel.
#define ROCK_WORKGROUPS "rock.workgroups"

LaunchShape launch_shape(Arena *arena, MlirOperation launch);
void set_launch_shape(Arena *arena, MlirOperation launch, LaunchShape shape);
void erase_launch(Arena *arena, MlirOperation launch);                  // and its sizes
void launch_note(Arena *arena, MlirOperation launch, const char *note); // for --explain

// A kernel's name: its kind and shape, then a digest of its code, so that only equal kernels share one.
const char *name_with_digest(Arena *arena, const char *stem, MlirStringRef code);

// Only a driver can encode a view for TMA copies. The launch passes a placeholder, which names the view and
// the argument that it is of. Reading one is false for any other argument.
MlirValue build_view_placeholder(Builder *b, MlirType type, int argument, MlirAttribute view);
bool launch_view(Values arguments, int position, MlirValue *out_buffer, TmaView *out_view);

// The next op of its block that does more than make a buffer or a constant. Null if there is none.
MlirOperation next_launching_op(MlirOperation op);

// A launch's counters are a global of the module with this attribute. It is zeros before and after each
// launch.
#define ROCK_COUNTERS "rock.counters"

Operations launches_of(Arena *arena, MlirOperation kernel); // at the top level of the host's functions

// The bytes that a launch must move, and its products: their FLOPs, and their cycles at the chip's peak.
typedef struct {
  int64_t bytes, flops, product_cycles;
} Needs;

Needs launch_needs(MlirOperation launch); // zeros if it does not say
void add_launch_needs(MlirOperation launch, Needs more);
