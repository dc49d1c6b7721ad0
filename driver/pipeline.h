// rock's passes: one for each step, and rock-pipeline, which runs them in order.
#pragma once

#include "support/bridge.h"

extern const PassDef *const rock_passes[]; // ends with null

void register_rock_passes(void);
