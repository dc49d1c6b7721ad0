// The part of a kernel that decides where its waves go and how many bytes they ask for. In a GEMM that is the
// loop counter and the buffer offsets, a few percent of the work.
#pragma once

#include "simulator/decode.h"

// Writes a copy of the program in which the other instructions are skipped, and loads and stores only count.
// A write to a VGPR is taken to replace it in all lanes, unless `masked` says otherwise for the instruction.
// Results of MFMAs are never computed, so a branch that depends on them goes either way.
void slice_program(Program program, const bool *masked, Instruction *out_code);
