// Settles what a module offers before it is compiled: which functions, at which shapes, updating what.
#pragma once

#include "support/ir.h"

typedef LIST(const char *) OptionValues;

// A setting is `[FUNCTION:]N=VALUE`. Without the function it holds for every entry.
bool shape_setting_valid(const char *text); // 0=1x128
bool alias_setting_valid(const char *text); // 1=3

// With no names, the entries are the functions that the passes would compile.
bool settle_entries(MlirOperation module, OptionValues names, OptionValues shapes, OptionValues aliases);
