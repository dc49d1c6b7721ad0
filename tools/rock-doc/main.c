// Prints docs/dialect.md from the tables that define the dialect. `make docs` runs it.
#include "dialect/rock.h"
#include "driver/pipeline.h"

#include <stdio.h>

static const char introduction[] =
    "# The rock dialect\n"
    "\n"
    "`make docs` writes this page from the tables in `dialect/` and `driver/pipeline.c`.\n"
    "\n"
    "Each level is IR that prints, parses and verifies. `rock-opt --rock-pipeline=until=LEVEL` shows one.\n"
    "\n"
    "| Level | Says | Ops |\n"
    "|---|---|---|\n"
    "| `kernel` | what one launch computes, on tensors | `rock.map`, `reduce`, `gemm`, `attention` |\n"
    "| `gridwise` | its buffers, tiles and grid | `rock.gridwise_*` |\n"
    "| `blockwise` | what one workgroup does with register tiles and LDS | `rock.blockwise_*`, `lds_ring` |\n"
    "| `threadwise` | what one lane does with vectors and addresses | `rock.threadwise_*` |\n"
    "| `target` | instructions | those of `amdgpu`, `rocdl` and `nvvm` |\n"
    "\n"
    "Down to the blockwise level, the work on one element is a region of `arith` and `math` ops, whose "
    "arguments\n"
    "begin with the axes. It reaches memory through index maps, such as `rock.read %a[%m * 64 + %k]`.\n"
    "[Layouts](layouts.md) say who holds which element.\n"
    "\n"
    "In the syntax below, `$x` is an operand, an attribute or a region, `type($x)` its type, and "
    "`affine($x)` an\n"
    "index map over it. `word?$x` is there only if `x` is. `attr-dict` holds the remaining attributes.\n";

static void print_field(const char *kind, const char *name, Arity arity, const char *description) {
  static const char *const arities[] = {
      [EXACTLY_ONE] = "", [OPTIONAL] = ", optional", [VARIADIC] = ", any number"};
  printf("| `%s` | %s%s | %s |\n", name, kind, arities[arity], description);
}

static void print_attributes(const char *kind, const AttributeField *fields) {
  for (const AttributeField *field = fields; field->name; field++)
    print_field(kind, field->name, field->arity, field->rule->description);
}

static void print_op(const OpDef *op) {
  printf("\n### `%s`\n\n%s\n\n```text\n%s %s\n```\n\n", op->name, op->summary ? op->summary : "", op->name,
         op->syntax);
  printf("| Name | Kind | Must be |\n|---|---|---|\n");
  for (const ValueField *operand = op->operands; operand->name; operand++)
    print_field("operand", operand->name, operand->arity, operand->type->description);
  print_attributes("attribute", op->attributes);
  for (const char *const *region = op->regions; *region; region++)
    print_field("region", *region, EXACTLY_ONE, "one block");
  if (op->result.name)
    print_field("result", op->result.name, op->result.arity, op->result.type->description);
}

static void print_record(const RecordDef *record) {
  printf("\n### `#rock.%s`\n\n%s\n\nFields:", record->name, record->summary ? record->summary : "");
  for (const AttributeField *field = record->fields; field->name; field++)
    printf("%s `%s`%s", field == record->fields ? "" : ",", field->name,
           field->arity == OPTIONAL ? " (optional)" : "");
  printf(".\n");
}

// The last pass is the pipeline, which has every option.
static void print_passes(void) {
  const PassDef *const *pass = rock_passes;
  printf("\n## Passes\n\n| Pass | Does |\n|---|---|\n");
  for (; *pass; pass++)
    printf("| `--%s` | %s |\n", (*pass)->name, (*pass)->summary);
  printf("\nEvery pass takes these options, and heeds those that concern it. Only the pipeline takes "
         "`until`.\n");
  printf("\n| Option | Meaning |\n|---|---|\n");
  for (int i = 0; pass[-1]->options[i].name; i++)
    printf("| `%s` | %s |\n", pass[-1]->options[i].name, pass[-1]->options[i].help);
}

int main(void) {
  fputs(introduction, stdout);
  print_passes();
  printf("\n## Attributes\n");
  for (const RecordDef *const *record = rock_dialect.records; *record; record++)
    print_record(*record);
  printf("\n## Ops\n");
  for (const OpDef *const *op = rock_dialect.ops; *op; op++)
    print_op(*op);
  return 0;
}
