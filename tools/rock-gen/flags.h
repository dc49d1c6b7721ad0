// rocmlir-gen's command line, in LLVM's style: one dash or two, `-flag value` or `-flag=value`.
#pragma once

#include "generator/problem.h"

#include <stdio.h>

// The problem borrows from the arguments and the arena.
bool parse_flags(Arena *arena, int argc, char **argv, Problem *out_problem, Error *error);
void print_flags(FILE *stream);
