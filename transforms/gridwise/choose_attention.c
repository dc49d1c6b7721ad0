#include "transforms/gridwise/tiling.h"
Config choose_attention_config(const Chip *, const Kernel *, int, int) { return (Config){}; }
