// LLVM's disassembler, made safe for any bytes.
#pragma once

#include "llvm-c/Disassembler.h"

#include <stdint.h>

enum { MAX_INSTRUCTION_TEXT = 256 };

LLVMDisasmContextRef disassembler_create(const char *processor); // null if LLVM does not know it

// Returns the length of the instruction at `offset`, or 0 if there is no whole and valid one.
size_t disassemble(LLVMDisasmContextRef disassembler, const uint8_t *code, uint64_t size, uint64_t offset,
                   char out_text[MAX_INSTRUCTION_TEXT]);
