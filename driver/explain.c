#include "driver/explain.h"

#include "driver/host.h"
#include "support/numbers.h"
// SIM#include "simulator/code_object.h"

#include <inttypes.h>

static int64_t product(const int64_t extents[3]) { return extents[0] * extents[1] * extents[2]; }

static void explain_launch(Source *source, MlirOperation op, const Launch *launch, int number, Text *text) {
  text_printf(text, "launch %d: %s\n  from %s\n", number, launch->kernel,
              source_lines(source, mlirOperationGetLocation(op)));
  MlirAttribute lines = op_attribute(op, "rock.explain");
  for (int i = 0; lines.ptr && i < mlirArrayAttrGetNumElements(lines); i++)
    text_printf(text, "  %s\n",
                string_copy(text->arena, mlirStringAttrGetValue(mlirArrayAttrGetElement(lines, i))));
  text_printf(text, "  grid: %" PRId64 " x %" PRId64 " threads\n", product(launch->grid),
              product(launch->block));
}

const char *explain(Source *source, MlirOperation module, const Chip *, const Compiled *compiled) {
  const Bundle *bundle = &compiled->bundle;
  Text text = {.arena = &source->arena};
  for (int e = -1; e < bundle->entries.count; e++) {
    const BundleEntry *entry = e < 0 ? &bundle->main : &bundle->entries.at[e];
    const char *name = e < 0 ? compiled->main_function : entry->name;
    if (bundle->entries.count)
      text_printf(&text, "function @%s\n", name);
    int number = 0;
    FOR_EACH_OP(op, op_block(symbol_named(module, string_ref(name)), 0))
    if (op_is(op, "gpu.launch_func")) {
      explain_launch(source, op, &entry->launches.at[number], number + 1, &text);
      number++;
    }
  }
  return text_string(&text);
}
