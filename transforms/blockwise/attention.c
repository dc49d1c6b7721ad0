#include "transforms/blockwise/workgroup.h"
void lower_attention(Workgroup *) {}
