// s_load and s_buffer_load.
#include "simulator/transfer.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  Operand result, base, offset; // the base is a pointer, or a buffer descriptor of four registers
  int64_t immediate;
  Transfer transfer;
} ScalarLoadForm;

// LLVM widens a scalar load as far as the pointer's alignment allows, and a buffer is aligned to 16 bytes.
// So the load may run into the rest of the buffer's last 16, where it reads garbage.
static int bytes_before_padding(const Wave *wave, uint64_t address, int bytes) {
  const MemoryRegion *region = device_region_near(wave->group->dispatch->memory, address);
  uint64_t offset = address - region->address, end = offset + (uint64_t)bytes;
  bool overhangs = !region->misalignment && offset < region->size && end > region->size &&
                   end <= (region->size + 15) / 16 * 16;
  return overhangs ? (int)(region->size - offset) : bytes;
}

static bool execute_scalar_load(Wave *wave, const Instruction *instruction) {
  const ScalarLoadForm *form = instruction->form;
  uint64_t offset = wave_scalar(wave, form->offset) + (uint64_t)form->immediate,
           base = wave_scalar(wave, form->base);
  int bytes = form->transfer.bytes, in_range = bytes;
  uint64_t unit = bytes < 4 ? (uint64_t)bytes : 4;
  if (form->base.count == 4) {
    uint64_t size = wave->sgprs[form->base.first + 2],
             room = offset < size ? (size - offset) / unit * unit : 0;
    in_range = room < (uint64_t)bytes ? (int)room : bytes;
    base %= 1ULL << 48;
  }
  uint64_t address = base + offset;
  if (address % unit && wave->group->dispatch->checks)
    return wave_fault(wave, NO_LANE,
                      "misaligned: a scalar load ignores the low %s of its address, 0x%" PRIx64,
                      unit == 2 ? "bit" : "two bits", address);
  address -= address % unit;
  uint8_t *result = memset(&wave->sgprs[form->result.first], 0, 4 * (size_t)form->result.count);
  if (in_range == 0)
    return true;
  int present = bytes_before_padding(wave, address, in_range);
  const uint8_t *source = device_access(wave, NO_LANE, address, present, ACCESS_READ);
  if (!source)
    return false;
  memcpy(memset(result, GARBAGE_BYTE, (size_t)in_range), source, (size_t)present);
  if (bytes < 4)
    wave_set_scalar(wave, form->result, transfer_extend(form->transfer, result));
  return true;
}

bool decode_scalar_load(Syntax *syntax, Instruction *instruction) {
  const char *width = after_prefix(syntax->mnemonic, "s_load_");
  width = width ? width : after_prefix(syntax->mnemonic, "s_buffer_load_");
  if (!width || !syntax->operands[0].operand.count)
    return false;
  ScalarLoadForm form = {.result = syntax->operands[0].operand,
                         .base = syntax->operands[1].operand,
                         .offset = syntax->operands[2].operand,
                         .immediate = take_number(syntax, "offset", 0)};
  if (!transfer_named(width, &form.transfer)) // it is wider than any vector load
    form.transfer.bytes = 4 * form.result.count;
  take_all(syntax, "glc dlc th scope");
  note_use(instruction, form.base, ROLE_SOURCE);
  note_use(instruction, form.offset, ROLE_SOURCE);
  note_use(instruction, form.result, ROLE_RESULT);
  instruction->execute = execute_scalar_load;
  instruction->form = arena_copy(syntax->arena, &form, sizeof form);
  instruction->queue = QUEUE_SCALAR;
  return true;
}
