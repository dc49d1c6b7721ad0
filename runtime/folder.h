// Folders that several processes use at once, any of which may be killed.
#pragma once

#include "support/arena.h"
#include "support/error.h"

typedef LIST(const char *) Paths;

// Creates the folder and those above it. Lists the ones that are new, outermost first, even on failure.
bool make_folders(Arena *arena, const char *path, Paths *out_created, Error *error);

// The paths of the entries whose names match a shell's pattern.
Paths matching_entries(Arena *arena, const char *folder, const char *pattern);

typedef enum { FOLDER_SHARED, FOLDER_ALONE, FOLDER_ALONE_IF_FREE } FolderUse;

// It leaves nothing in the folder, and ends with its process. It is not held if the folder is gone, or if its
// file system has no locks.
typedef struct {
  int descriptor;
  bool held;
} FolderLock;

FolderLock folder_lock(const char *path, FolderUse use);
void folder_unlock(FolderLock lock);
