#include "driver/explain.h"

#include "dialect/arch.h"
#include "driver/diagnostics.h"
#include "driver/host_sizes.h"
#include "runtime/code_object.h"
#include "runtime/sizes.h"
#include "support/numbers.h"
#include "target/back_end.h"

#include <inttypes.h>

enum { MAX_WAVES_PER_SIMD = 8 }; // however few registers they use

typedef struct {
  Source *source;
  MlirOperation module;
  const Bundle *bundle;
  const Chip *chip;
  CodeObject code;
  Text text;
} Explainer;

static int64_t product(const int64_t extents[3]) { return extents[0] * extents[1] * extents[2]; }

static void explain_resources(Explainer *e, const Launch *launch) {
  const Chip *chip = e->chip;
  int64_t waves = ceil_div(product(launch->block), chip->wave_size);
  if (launch->bytes)
    text_printf(&e->text, "  needs: %" PRId64 " bytes, and %" PRId64 " FLOPs of products\n", launch->bytes,
                launch->flops);
  const char *workgroups = launch->workgroups
                               ? launch->workgroups->text
                               : arena_printf(e->text.arena, "%" PRId64, product(launch->grid));
  text_printf(&e->text, "  workgroups: %s, each of %" PRId64 " wave%s\n", workgroups, waves,
              waves == 1 ? "" : "s");
  if (back_end_of(chip)->ships_assembly) {
    text_printf(&e->text,
                "  LDS: %" PRId64 " of %d bytes\n  registers: the driver's assembler assigns them\n",
                launch->dynamic_lds, chip->lds_bytes);
    return;
  }
  const DeviceKernel *kernel = code_object_kernel(&e->code, launch->kernel);
  KernelUsage usage = kernel->usage;
  int64_t lds_bytes = kernel->descriptor.lds_bytes;
  int64_t waves_per_simd = smaller(chip->registers / kernel->vector_registers, MAX_WAVES_PER_SIMD);
  int64_t by_registers = waves_per_simd * chip->simds / waves,
          by_lds = chip_unit_lds_bytes(chip) / larger(lds_bytes, 1);
  // LLVM rounds a kernel's registers up to what its LDS allows anyway, so a tie is due to LDS.
  int64_t resident = smaller(by_registers, by_lds);
  text_printf(&e->text, "  registers: %d vector, %d accumulator, %d scalar; spills: %d\n",
              usage.vgprs - usage.agprs, usage.agprs, usage.sgprs, usage.vgpr_spills + usage.sgpr_spills);
  text_printf(&e->text, "  LDS: %" PRId64 " of %d bytes\n", lds_bytes, chip->lds_bytes);
  const char *limit = "";
  if (by_lds <= by_registers)
    limit = ", limited by LDS";
  else if (waves_per_simd < MAX_WAVES_PER_SIMD)
    limit = ", limited by registers";
  text_printf(&e->text, "  occupancy: %" PRId64 " workgroup%s on a compute unit%s\n", resident,
              resident == 1 ? "" : "s", limit);
}

static void explain_decisions(Explainer *e, MlirOperation launch) {
  text_printf(&e->text, "  from %s\n", source_lines(e->source, mlirOperationGetLocation(launch)));
  MlirAttribute lines = op_attribute(launch, "rock.explain");
  for (int i = 0; lines.ptr && mlirAttributeIsAArray(lines) && i < mlirArrayAttrGetNumElements(lines); i++) {
    MlirAttribute line = mlirArrayAttrGetElement(lines, i);
    if (mlirAttributeIsAString(line))
      text_printf(&e->text, "  %s\n", string_copy(e->text.arena, mlirStringAttrGetValue(line)));
  }
}

static void explain_launches(Explainer *e, MlirOperation function, Launches launches) {
  const Launch *launch = launches.at;
  FOR_EACH_OP(op, op_block(function, 0)) {
    if (!op_is(op, "gpu.launch_func"))
      continue;
    text_printf(&e->text, "launch %td of %d: %s\n", launch - launches.at + 1, launches.count, launch->kernel);
    explain_decisions(e, op);
    explain_resources(e, launch++);
  }
}

static void explain_entry(Explainer *e, const char *name, const BundleEntry *entry) {
  MlirOperation function = symbol_named(e->module, string_ref(name));
  Operations plans = plans_of(e->text.arena, function);
  for (int i = 0; i <= plans.count; i++) {
    Plan plan = entry_plan(entry, i);
    text_printf(&e->text, "@%s on %s", name, e->chip->name);
    for (int j = 0; j < plan.when.count; j++)
      text_printf(&e->text, "%s %s <= %s", j ? " and" : ", where", plan.when.at[j].less->text,
                  plan.when.at[j].more->text);
    if (e->bundle->sizes.count)
      text_printf(&e->text, "%s, tuned for %s", i && !plan.when.count ? ", at other sizes" : "",
                  sizes_label(e->text.arena, e->bundle, plan.usual));
    text_printf(&e->text, "\n");
    explain_launches(e, i < plans.count ? plans.at[i] : function, plan.launches);
  }
}

const char *explain(Source *source, const Compiled *compiled) {
  const Bundle *bundle = &compiled->bundle;
  Explainer e = {.source = source,
                 .module = compiled->module,
                 .bundle = bundle,
                 .chip = chip_of(compiled->module),
                 .text.arena = &source->arena};
  Error error;
  if (!back_end_of(e.chip)->ships_assembly &&
      !code_object_load(&source->arena, bundle->code, &e.code, &error)) {
    source_error(source, &error);
    return nullptr;
  }
  if (!bundle->entries.count)
    explain_entry(&e, compiled->main_function, &bundle->main);
  for (int i = 0; i < bundle->entries.count; i++)
    explain_entry(&e, bundle->entries.at[i].name, &bundle->entries.at[i]);
  return text_string(&e.text);
}
