// A low-bit operand is an expression over codes: a few bits in memory for each element. In GPTQ's
//
//   (words[k div 8][n] >> 4 (k mod 8) & 15 - zeros[k div 128][n]) * scales[k div 128][n]
//
// the read of `words` has most of the bytes, and gives one word to each 8 neighbours along k. That is all
// there is to recognise here. The words can then go into LDS as they are, whatever is computed from them.
#pragma once

#include "dialect/kernel.h"

enum { MAX_GROUP_WORDS = 3, MAX_TABLE_ENTRIES = 256 };

typedef struct {
  const Expr *words[MAX_GROUP_WORDS]; // neighbours in memory, which a group of elements shares
  int word_count;                     // 0 if the operand has no codes
  int elements;                       // of a group
  Axis along;
  const Expr *table; // the read of what a code stands for, or null
} Codes;

typedef struct {
  Axis side, depth;
} OperandAxes;

OperandAxes operand_axes(const Kernel *kernel, RegionName region);

// It has none unless all else that it reads is a table, or the same for several neighbours.
Codes codes_in(const Expr *operand, OperandAxes axes);

// Those of its first sibling, if the others' are alike.
const Codes *codes_of(const Kernel *kernel, RegionName region);

// Puts the read of a group's first word, or one like it, at a place that counts words along the codes' axis.
const Expr *word_at(const Codes *codes, const Expr *first_word, const Index *place);

// If each row of a GEMM's operand has a row of scales in what `read` takes, how far apart those are. Else 0.
int64_t scales_per_row(const Kernel *gemm, RegionName region, const Expr *read);

bool is_zero_with_words(const Expr *operand, const Codes *codes); // whatever else it reads

int code_bits(const Codes *codes);     // of an element, rounded up
int table_entries(const Codes *codes); // that may be read, rounded up to whole granules
bool codes_are_alike(const Codes *a, const Codes *b);
