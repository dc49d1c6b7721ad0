// Seeded random choices, the same on every machine.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

typedef struct {
  uint64_t state; // starts as the seed
} Dice;

// From low to high, both included. The generator is SplitMix64.
static inline int roll(Dice *dice, int low, int high) {
  uint64_t bits = dice->state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return low + (int)((bits ^ bits >> 31) % (uint64_t)(high - low + 1));
}

#define PICK(dice, array) ((array)[roll(dice, 0, COUNT(array) - 1)])

static inline void shuffle_order(Dice *dice, int *order, int count) {
  for (int i = 0; i < count; i++) {
    int j = roll(dice, 0, i);
    order[i] = i == j ? i : order[j];
    order[j] = i;
  }
}
