#include "runtime/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool make_folders(Arena *arena, const char *path, Paths *out_created, Error *error) {
  for (size_t length = 1; length <= strlen(path); length++) {
    if (path[length] != '/' && path[length] != '\0')
      continue;
    const char *folder = arena_printf(arena, "%.*s", (int)length, path);
    if (mkdir(folder, 0777) == 0)
      PUSH(arena, *out_created, folder);
    else if (errno != EEXIST)
      return fail(error, "cannot create the folder %s: %s", folder, strerror(errno));
  }
  return true;
}

Paths matching_entries(Arena *arena, const char *folder, const char *pattern) {
  Paths paths = {};
  DIR *entries = opendir(folder);
  if (!entries)
    return paths;
  for (struct dirent *entry; (entry = readdir(entries));)
    if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0)
      PUSH(arena, paths, arena_printf(arena, "%s/%s", folder, entry->d_name));
  closedir(entries);
  return paths;
}

static bool take_lock(int descriptor, FolderUse use) {
  static const int operations[] = {
      [FOLDER_SHARED] = LOCK_SH, [FOLDER_ALONE] = LOCK_EX, [FOLDER_ALONE_IF_FREE] = LOCK_EX | LOCK_NB};
  while (flock(descriptor, operations[use]) != 0)
    if (errno != EINTR)
      return false;
  return true;
}

static bool is_still_at(int descriptor, const char *path) {
  struct stat ours, named;
  return fstat(descriptor, &ours) == 0 && stat(path, &named) == 0 && ours.st_dev == named.st_dev &&
         ours.st_ino == named.st_ino;
}

// While one waits, the holder may remove the folder, and a third process make it again.
FolderLock folder_lock(const char *path, FolderUse use) {
  for (;;) {
    FolderLock lock = {.descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    lock.held = lock.descriptor >= 0 && take_lock(lock.descriptor, use);
    if (!lock.held || is_still_at(lock.descriptor, path))
      return lock;
    folder_unlock(lock);
  }
}

// Closing alone would leave the lock with any child that was forked meanwhile.
void folder_unlock(FolderLock lock) {
  if (lock.held)
    flock(lock.descriptor, LOCK_UN);
  if (lock.descriptor >= 0)
    close(lock.descriptor);
}
