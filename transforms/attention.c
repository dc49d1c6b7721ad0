#include "transforms/graph.h"
void recognize_attention(Graph *) {}
