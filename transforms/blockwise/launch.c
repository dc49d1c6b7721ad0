// Makes the launch of a train, with the lines that `--explain` prints for it.
#include "transforms/blockwise/outline.h"

#include "dialect/arch.h"
#include "dialect/launch.h"
#include "support/text.h"
#include "transforms/blockwise/needs.h"
#include "transforms/graph.h"
#include "transforms/gridwise/followers.h"

static void explain_origin(Arena *arena, const Origin *origin, Strings *lines) {
  Text fused = {.arena = arena};
  for (int i = 0; i < origin->fused.count; i++)
    text_printf(&fused, "%s%s", i ? ", " : "fused: ", origin->fused.at[i]);
  if (fused.length)
    PUSH(arena, *lines, text_string(&fused));
  for (int i = 0; i < origin->notes.count; i++)
    PUSH(arena, *lines, origin->notes.at[i]);
}

static Strings explain_train(Arena *arena, const Train *train, const Outlined *outlined) {
  Strings lines = {};
  explain_origin(arena, &train->kernels.at[0].origin, &lines);
  for (int i = 0; i < outlined->notes.count; i++)
    PUSH(arena, lines, outlined->notes.at[i]);
  for (int i = 1; i < train->kernels.count; i++) {
    const Origin *origin = &train->kernels.at[i].origin;
    int64_t arrivals = cells_of(train->kernels.at, origin->follows).arrivals;
    PUSH(arena, lines,
         arrivals > 1
             ? arena_printf(arena, "then the last of every %ld workgroups runs a row kernel", (long)arrivals)
             : "then each workgroup runs a row kernel on its own results");
    explain_origin(arena, origin, &lines);
  }
  return lines;
}

void build_launch(Builder *b, MlirStringRef module_name, const Outlined *kernel, const Train *train,
                  Values buffers) {
  Origin origin = train->kernels.at[0].origin;
  for (int i = 1; i < train->kernels.count; i++)
    origin_merge(b->arena, &origin, &train->kernels.at[i].origin);
  b->location = origin.location;
  MlirAttribute inner = mlirFlatSymbolRefAttrGet(b->context, string_ref(kernel->name));
  MlirOperation launch =
      BUILD_OP(b, "gpu.launch_func",
               .attributes = {{"kernel", mlirSymbolRefAttrGet(b->context, module_name, 1, &inner)},
                              {"rock.explain", strings_attribute(b, explain_train(b->arena, train, kernel))},
                              {"rock.writes", kernel->written},
                              {"rock.beside", flag_attribute(b->context, origin.is_beside)},
                              {"rock.combine", flag_attribute(b->context, origin.combines)}});
  set_launch_shape(b->arena, launch,
                   (LaunchShape){.grid = {kernel->grid},
                                 .block = {kernel->lanes},
                                 .arguments = buffers,
                                 .workgroups = kernel->workgroups});
  if (kernel->grid == kernel->all && !is_dynamic(train->kernels.at))
    add_launch_needs(launch, needs_of(chip_of(launch), train->kernels.at, train->kernels.count));
}
