// rock-compile: compiles a TOSA graph to a bundle.
#include "runtime/files.h"
#include "tools/compile_flags.h"

#include <string.h>

static const char usage[] =
    "usage: rock-compile IN.mlir -o DIR [options]\n"
    "\n"
    "Compiles MLIR text or bytecode into a bundle in DIR. `-` is standard input.\n"
    "\n" COMPILE_FLAGS_HELP
    "  --entry NAME       compile this function; may repeat (default: the public ones)\n"
    "  --explain          say what each launch does, and why\n"
    "  --save-temps       keep each level's IR and the assembly in DIR\n"
    "  --draw FILE.svg    draw which lane reads which element of each LDS tile, and from which bank\n"
    "  -h, --help\n";

typedef struct {
  const char *input, *folder, *picture;
  CompileOptions options;
  bool help;
} Arguments;

static bool parse_arguments(int argc, char **argv, Arguments *out, Error *error) {
  static const struct option names[] = {
      COMPILE_FLAGS,
      {"entry", required_argument, nullptr, 'n'},
      {"explain", no_argument, nullptr, 'e'},
      {"save-temps", no_argument, nullptr, 's'},
      {"draw", required_argument, nullptr, 'D'},
      {"help", no_argument, nullptr, 'h'},
      {},
  };
  for (int letter; (letter = getopt_long(argc, argv, ":o:h", names, nullptr)) != -1;) {
    switch (letter) {
    case 'o': out->folder = optarg; break;
    case 'n': PUSH(&out->options.arena, out->options.entries, optarg); break;
    case 'e': out->options.explain = true; break;
    case 's': out->options.save_temps = true; break;
    case 'D': out->picture = optarg; break;
    case 'h': out->help = true; return true;
    case ':': return fail(error, "%s needs a value", argv[optind - 1]);
    default:
      if (!take_compile_flag(letter, optarg, &out->options))
        return fail(error, "unknown option '%s'", argv[optind - 1]);
    }
  }
  if (optind != argc - 1)
    return fail(error, "name one input file");
  if (!out->folder || !*out->folder)
    return fail(error, "name the bundle's folder with -o");
  out->input = argv[optind];
  out->options.draw = out->picture;
  return compile_options_valid(&out->options, error);
}

// The bundle and the picture appear together or not at all. The bundle's folder may not exist yet, so a
// picture inside it goes as one of the bundle's files.
static bool save(const Arguments *arguments, Compiled *compiled, Error *error) {
  const char *path = arguments->picture, *slash = path ? strrchr(path, '/') : nullptr;
  size_t folder_length = strlen(arguments->folder);
  folder_length -= arguments->folder[folder_length - 1] == '/';
  bool inside =
      slash && (size_t)(slash - path) == folder_length && !strncmp(path, arguments->folder, folder_length);
  Bundle *bundle = &compiled->bundle;
  if (inside)
    PUSH(&bundle->arena, bundle->extras,
         (BundleFile){slash + 1, compiled->picture, strlen(compiled->picture)});
  FileBatch batch = {};
  bool ok =
      (!path || inside || batch_write(&batch, path, compiled->picture, strlen(compiled->picture), error)) &&
      bundle_save(bundle, arguments->folder, error);
  return batch_finish(&batch, ok, error);
}

int main(int argc, char **argv) {
  Arguments arguments = {};
  Error error;
  if (!parse_arguments(argc, argv, &arguments, &error)) {
    fprintf(stderr, "rock-compile: error: %s\nTry `rock-compile --help`.\n", error.message);
    return 2;
  }
  if (arguments.help)
    return fputs(usage, stdout) == EOF;

  Source source;
  Compiled compiled = {};
  bool ok = source_open(arguments.input, &source) && compile(&source, &arguments.options, &compiled) &&
            (save(&arguments, &compiled, &error) || source_error(&source, &error));
  fputs(text_string(&source.diagnostics), stderr);
  if (ok && compiled.explanation)
    fputs(compiled.explanation, stdout);
  bundle_free(&compiled.bundle);
  source_close(&source);
  return ok ? 0 : 1;
}
