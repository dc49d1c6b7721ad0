// rock-compile: compiles a TOSA graph to a bundle.
#include "runtime/files.h"
#include "tools/compile_flags.h"
#include "tools/version.h"

#include <string.h>

static const char usage[] =
    "usage: rock-compile IN.mlir -o DIR [options]\n"
    "\n"
    "Compiles MLIR text or bytecode into a bundle in DIR. `-` is standard input.\n"
    "\n"
    "  -h, --help\n"
    "  --version\n"
    "  --explain          say what each launch does, and why\n"
    "  --draw FILE.svg    draw which lane reads which element of each LDS tile, and from which bank\n";

static const struct option own_flags[] = {
    {"explain", no_argument, nullptr, 'e'},
    {"draw", required_argument, nullptr, 'D'},
    {"help", no_argument, nullptr, 'h'},
    {},
};

typedef struct {
  Arena arena;
  const char *input, *folder, *picture_path;
  CompileFlags flags;
  bool help, explain;
  const char *explanation, *picture;
} Command;

static bool parse_arguments(int argc, char **argv, Command *out, Error *error) {
  const struct option *flags = with_compile_flags(&out->arena, own_flags, FOR_COMPILING);
  for (int letter; (letter = getopt_long(argc, argv, ":o:h", flags, nullptr)) != -1;) {
    switch (letter) {
    case 'o': out->folder = optarg; break;
    case 'e': out->explain = true; break;
    case 'D': out->picture_path = optarg; break;
    case 'h': out->help = true; return true;
    case ':': return fail(error, "%s needs a value", argv[optind - 1]);
    default:
      if (!take_compile_flag(&out->arena, letter, optarg, &out->flags))
        return fail(error, "unknown option '%s'", argv[optind - 1]);
    }
  }
  if (optind != argc - 1)
    return fail(error, "name one input file");
  if (!out->folder || !*out->folder)
    return fail(error, "name the bundle's folder with -o");
  out->input = argv[optind];
  return succeeded(rockOptionsCheck(options_from(out->flags)), error);
}

static void keep_explanation(const char *text, void *command) {
  ((Command *)command)->explanation = arena_printf(&((Command *)command)->arena, "%s", text);
}

static void keep_picture(const char *text, void *command) {
  ((Command *)command)->picture = arena_printf(&((Command *)command)->arena, "%s", text);
}

// The bundle and the picture appear together or not at all. The bundle's folder may not exist yet, so a
// picture inside it goes as one of the bundle's files.
static bool save(const Command *command, RockBundle bundle, Error *error) {
  const char *path = command->picture_path, *slash = path ? strrchr(path, '/') : nullptr;
  size_t folder_length = strlen(command->folder);
  folder_length -= command->folder[folder_length - 1] == '/';
  bool inside =
      slash && (size_t)(slash - path) == folder_length && !strncmp(path, command->folder, folder_length);
  if (inside)
    rockBundleAttachFile(bundle, slash + 1, command->picture, strlen(command->picture));
  FileBatch batch = {};
  bool ok =
      (!path || inside || batch_write(&batch, path, command->picture, strlen(command->picture), error)) &&
      succeeded(rockBundleSave(bundle, command->folder), error);
  return batch_finish(&batch, ok, error);
}

static bool compile(Command *command) {
  RockObserver observer = terminal_observer();
  observer.explanation = command->explain ? keep_explanation : nullptr;
  observer.picture = command->picture_path ? keep_picture : nullptr;
  observer.userData = command;
  RockBundle bundle;
  if (!succeeded_or_print(
          rockCompile(rockSourceFromFile(command->input), options_from(command->flags), &observer, &bundle)))
    return false;
  Error error;
  bool saved = save(command, bundle, &error);
  rockBundleDestroy(bundle);
  if (!saved)
    fprintf(stderr, "rock-compile: error: %s\n", error.message);
  else if (command->explanation)
    fputs(command->explanation, stdout);
  return saved;
}

int main(int argc, char **argv) {
  if (answered_version("rock-compile", argc, argv))
    return 0;
  Command command = {};
  Error error;
  int status = 0;
  if (!parse_arguments(argc, argv, &command, &error)) {
    fprintf(stderr, "rock-compile: error: %s\nTry `rock-compile --help`.\n", error.message);
    status = 2;
  } else if (command.help) {
    fputs(usage, stdout);
    print_compile_flags(own_flags, FOR_COMPILING);
  } else {
    status = !compile(&command);
  }
  arena_free(&command.arena);
  return status;
}
