// Addresses in LDS, for those who fill slots and those who read them.
//
// A swizzle moves the 16-byte granules of each row, so that a column lies in different banks. With rows of 8
// granules, row r might have granule g at place g xor r. A lane that reads granule g of rows r and r + 8 then
// needs one xor, and a constant distance of 8 rows.
#pragma once

#include "transforms/threadwise/lane.h"

// Whether two swizzled accesses differ by a constant is hard to derive and easy to try: there are only so
// many threads. Those that do share one register, and the constant becomes the instruction's offset.
typedef struct {
  const int *bytes; // by thread
  const Index *elements;
} Base;

typedef struct {
  Lane *l;
  Swizzle swizzle;
  int element_bytes;
  LIST(Base) bases;
} Addresses;

const Index *swizzled(Addresses *a, const Index *plain); // both count elements

// Where register `reg` of `layout` lies in a slot.
const Index *slot_offset(Addresses *a, const LdsLayout *lds, const Layout *layout, int reg);
