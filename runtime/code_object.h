// An AMD code object: an ELF file with kernel descriptors, their code, and a MessagePack note about them.
#pragma once

#include "runtime/bundle.h"

typedef struct {
  const char *kind; // the note's .value_kind, such as "global_buffer" or "hidden_block_count_x"
  uint64_t offset, size;
} KernelParameter;

// The 64 bytes at the symbol NAME.kd.
typedef struct {
  uint32_t lds_bytes, scratch_bytes_per_lane, kernarg_bytes, reserved;
  int64_t entry; // from the descriptor's own address
  uint8_t reserved_too[20];
  uint32_t rsrc3, rsrc1, rsrc2;
  uint16_t properties, preload;
  uint32_t padding;
} KernelDescriptor;
static_assert(sizeof(KernelDescriptor) == 64);

// What the compiler says that a kernel uses.
typedef struct {
  int vgprs, agprs, sgprs; // the count of VGPRs includes the AGPRs
  int vgpr_spills, sgpr_spills;
} KernelUsage;

typedef struct {
  const char *name;
  KernelDescriptor descriptor;
  uint64_t entry;       // in the image
  int vector_registers; // allocated, for VGPRs and AGPRs together

  bool described; // by the note, from which the rest comes; a kernel assembled by hand may not be
  KernelUsage usage;
  LIST(KernelParameter) parameters;
  uint64_t max_work_items, required_block[3]; // 0 if the note does not say
} DeviceKernel;

typedef struct {
  unsigned elf_machine; // the low byte of e_flags, which names the chip
  uint8_t *image;       // the file's segments, each at its address
  uint64_t image_bytes, code_start, code_end;
  LIST(DeviceKernel) kernels;
} CodeObject;

// Everything lives in the arena. The file's name serves only for messages.
bool code_object_load(Arena *arena, BundleFile file, CodeObject *out_object, Error *error);
DeviceKernel *code_object_kernel(const CodeObject *object, const char *name); // or null
