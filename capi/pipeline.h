// rock's passes: one for each step, and rock-pipeline, which runs them in order.
#pragma once

void register_rock_passes(void);
