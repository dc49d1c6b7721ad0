// Starts loads a trip early, and carries their values round the loop:
//
//   for trip:                      x = load(first)
//     x = load(trip)       ->      for trip:
//     use x                          next = load(trip + 1), if there is such a trip
//                                    use x
//                                    x = next
#pragma once

#include "transforms/interleave/interleave.h"

// Computes values of the body for another trip, which need not exist.
typedef struct {
  Builder b;
  MlirBlock body;
  MlirValue exists;
  Table values;
  Table guards; // joined with `exists`; loads that share a guard can share a descriptor
} OtherTrip;

typedef struct {
  OtherTrip first, next; // before the loop, and in its body
  Values loaded, initial, yielded;
} EarlyLoads;

bool is_made_in(MlirBlock body, MlirValue value);

// Whether a value can be computed for any trip, from the trip's number alone. `known` gathers the ops that
// can.
bool follows_from_trip(MlirBlock body, Table *known, MlirValue value);

MlirValue value_in(OtherTrip *trip, MlirValue value);

// The next trip's loads go before `place`, until `next.b` is moved.
EarlyLoads early_loads(Arena *arena, MlirOperation loop, MlirOperation place);
void start_early(EarlyLoads *early, MlirOperation load);

// Replaces the loop, and leaves the old loads unused. Returns the arguments that bring their values.
Values carry_early_loads(const EarlyLoads *early, MlirOperation *loop);
