// Compiled into every file of the mutated copy. A planted fault asks `mutant_acts` whenever it would make a
// difference, and acts if MUTATION_FOLDER/active holds its number. With no such file none acts, and each
// leaves its number in MUTATION_FOLDER/reached.
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum { MUTANT_NONE = -1, MOST_MUTANTS = 4096 };

static int active_mutant = MUTANT_NONE;

[[gnu::constructor]] static void read_active_mutant(void) {
  char number[16];
  FILE *file = fopen(MUTATION_FOLDER "/active", "r");
  if (!file)
    return;
  if (fgets(number, sizeof number, file))
    active_mutant = (int)strtol(number, nullptr, 10);
  fclose(file);
}

static inline bool mutant_acts(int mutant) {
  static bool noted[MOST_MUTANTS];
  if (active_mutant != MUTANT_NONE || noted[mutant])
    return mutant == active_mutant;
  noted[mutant] = true;
  FILE *file = fopen(MUTATION_FOLDER "/reached", "a");
  if (file) {
    fprintf(file, "%d\n", mutant);
    fclose(file);
  }
  return false;
}
