// An index map: a constant plus strides times terms, in a canonical form that knows its range.
//
// A term is a variable, a quotient or remainder of another index, or a symbol: an integer that only the
// running kernel knows. Division is a last resort. With n in [0, 200),
//
//   (200 m + n) div 200 = m        (200 m + n) mod 8 = n mod 8        8 (n div 8) + n mod 8 = n
//
// so a chain of reshapes that amounts to strides ends as strides. Equal forms are the same pointer.
//
// A term may also be a size, which is chosen at launch, or have one as a factor or a divisor: see sizes.h.
#pragma once

#include "layout/axes.h"
#include "support/table.h"

enum { MAX_SERIAL_DEPTH = 12 };

// An axis is a variable too.
typedef enum {
  VARIABLE_WORKGROUP = AXIS_COUNT,
  VARIABLE_WAVE,
  VARIABLE_LANE,
  VARIABLE_TILE,    // of those that one workgroup takes in turn
  VARIABLE_TRIP,    // of the enclosing loop
  VARIABLE_ELEMENT, // of a short vector
  VARIABLE_LOCAL,   // in no index: it marks what must be computed where it is used
  VARIABLE_SERIAL,  // the first of several: see scalar/serial.h
  VARIABLE_COUNT = VARIABLE_SERIAL + MAX_SERIAL_DEPTH,
} Variable;

typedef uint32_t Uses; // a set of variables
#define USES(variable) ((Uses)1 << (variable))
enum { SERIAL_VARIABLES = USES(VARIABLE_COUNT) - USES(VARIABLE_SERIAL) };

typedef struct {
  int64_t low, high; // both included
} Range;

typedef struct {
  Table interned, symbol_numbers;
} IndexPool;

typedef struct Index Index;

typedef enum {
  TERM_VARIABLE,
  TERM_SYMBOL,
  TERM_QUOTIENT,
  TERM_REMAINDER,
  TERM_SIZE,
  TERM_TIMES_SIZE,
  TERM_DIV_SIZE,
  TERM_MOD_SIZE,
} TermKind;

typedef struct Term Term;
struct Term {
  TermKind kind;
  Uses uses;
  Range range;
  int64_t number; // of the variable or symbol; the divisor; or a size's usual value
  const void *symbol;
  const Index *operand; // never negative where it is divided, and one term where it is multiplied
  const Term *size;     // that multiplies or divides it
  const char *formula;  // of a size
};

typedef struct {
  int64_t stride;
  const Term *term;
} Summand;

struct Index {
  IndexPool *pool;
  Range range;
  int64_t constant;
  Uses uses;
  int count;
  int64_t total_terms; // with each operand written out wherever it occurs
  Summand summands[];
};

IndexPool index_pool(Arena *arena);

const Index *index_constant(IndexPool *pool, int64_t value);
const Index *index_variable(IndexPool *pool, int variable, Range range);
const Index *index_symbol(IndexPool *pool, const void *symbol, Uses uses, Range range);
const Index *index_of_term(IndexPool *pool, const Term *term);
const Term *index_as_term(const Index *x);                           // null unless it is just one
const Index *index_of_new_term(IndexPool *pool, Term term);          // a constant, if its range has one value
bool index_holds(const Index *x, const Index *part, int64_t factor); // among its summands, times that factor

const Index *index_add(const Index *x, const Index *y);
const Index *index_subtract(const Index *x, const Index *y);
const Index *index_add_scaled(const Index *x, const Index *y, int64_t factor); // x + factor * y
const Index *index_plus(const Index *x, int64_t constant);
const Index *index_scale(const Index *x, int64_t factor);
const Index *index_div(const Index *x, int64_t divisor); // rounds down
const Index *index_mod(const Index *x, int64_t divisor);
const Index *index_digit(const Index *x, int64_t weight, int64_t extent); // x div weight mod extent

// The simplest index that is negative exactly where x is.
const Index *index_same_sign(const Index *x);

// Replaces each variable and symbol by what `leaf` returns for it.
typedef const Index *IndexLeaf(void *context, const Term *term);
const Index *index_substitute(const Index *x, IndexLeaf *leaf, void *context);

const Index *index_part(const Index *x, Uses uses); // the summands that use any of `uses`
int64_t index_alignment(const Index *x);            // divides every value; 0 if x is 0
bool index_fits(const Index *x, int64_t low, int64_t high);

// With symbols at their lowest, and sizes as they usually are.
int64_t index_evaluate(const Index *x, const int64_t variables[VARIABLE_COUNT]);

enum { MAX_INVERSE_CONDITIONS = 32 };

typedef struct {
  const Index *index;
  const Index *conditions[MAX_INVERSE_CONDITIONS]; // a solution exists where none is negative
  int condition_count;
} Inverse;

// Solves map(x) = y for the map's one variable, which takes `extent` values. False unless the map only
// reorders, reverses and spreads out the digits of x.
bool index_invert(const Index *map, int64_t extent, const Index *y, Inverse *out);

// The same, for a map that matters only where none of `bounds` is negative, and may overlap itself elsewhere.
// The caller must check that the solution keeps them.
typedef LIST(const Index *) Indices;
bool index_invert_within(const Index *map, int64_t extent, Indices bounds, const Index *y, Inverse *out);
