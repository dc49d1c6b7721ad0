// Bundles survive saving and loading, a save harms nothing, and a bad launch.json is refused with its place.
#include "runtime/bundle.h"

#include <dirent.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static int enter_new_folder(void **) {
  char folder[] = "bundle-XXXXXX";
  return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_path(const char *path, const struct stat *, int, struct FTW *) { return remove(path); }

static int leave_and_remove_folder(void **) {
  char folder[4096];
  return getcwd(folder, sizeof folder) && chdir("..") == 0
             ? nftw(folder, remove_path, 8, FTW_DEPTH | FTW_PHYS)
             : -1;
}

static void write_text(const char *path, const char *text) {
  FileBatch batch = {};
  Error error;
  assert_true(batch_finish(&batch, batch_write(&batch, path, text, strlen(text), &error), &error));
}

static void assert_listing(const char *folder, const char *expected) {
  struct dirent **entries;
  char names[1024] = "";
  int count = scandir(folder, &entries, nullptr, alphasort), length = 0;
  for (int i = 0; i < count; free(entries[i++]))
    if (*entries[i]->d_name != '.')
      length += snprintf(names + length, sizeof names - (size_t)length, "%s%s", length ? " " : "",
                         entries[i]->d_name);
  free(entries);
  assert_string_equal(names, expected);
}

static Bundle example(const char *code) {
  Bundle bundle = {.arch = "gfx950", .code = {.name = "kernels.hsaco", .data = code, .size = strlen(code)}};
  Arena *arena = &bundle.arena;
  PUSH(arena, bundle.buffers,
       (BundleBuffer){.type = {ELEMENT_BF16, 2, {3, 5}}, .zeroed = true, .counters = true});
  PUSH(arena, bundle.buffers, (BundleBuffer){.type = {ELEMENT_I8, 1, {4}}, .data = "abcd"});
  Launch launch = {.kernel = "k",
                   .grid = {2, 3, 4},
                   .block = {64, 1, 1},
                   .dynamic_lds = 512,
                   .combine = true,
                   .early = true};
  PUSH(arena, launch.arguments, (LaunchArgument){.kind = ARGUMENT_I64, .integer = INT64_MIN});
  PUSH(arena, launch.arguments, (LaunchArgument){.kind = ARGUMENT_F32, .real = 0.1F});
  TensorMap map = {
      .element_bytes = 1, .rank = 2, .extents = {14, 2}, .strides = {16}, .box = {32, 8}, .swizzle = 32};
  PUSH(arena, launch.arguments, (LaunchArgument){.kind = ARGUMENT_TENSOR_MAP, .map = map});
  BundleEntry decode = {.name = "decode"};
  PUSH(arena, decode.launches, launch);
  PUSH(arena, decode.outputs, 1);
  PUSH(arena, bundle.entries, decode);
  PUSH(arena, bundle.main.inputs, 0);
  PUSH(arena, bundle.extras, (BundleFile){"kernels.s", "text", 4});
  return bundle;
}

static bool save(Bundle bundle, const char *folder) {
  bool ok = bundle_save(&bundle, folder, &(Error){});
  bundle_free(&bundle);
  return ok;
}

static void what_is_saved_is_loaded(void **) {
  Bundle bundle;
  assert_true(save(example("code"), "new/out") && bundle_load("new/out", &bundle, &(Error){}));
  assert_string_equal(bundle.arch, "gfx950");
  assert_memory_equal(bundle.code.data, "code", 4);
  assert_string_equal(tensor_label(&bundle.buffers.at[0].type).chars, "bf16[3, 5]");
  assert_true(bundle.buffers.at[0].zeroed && !bundle.buffers.at[1].zeroed);
  assert_true(bundle.buffers.at[0].counters && !bundle.buffers.at[1].counters);
  assert_memory_equal(bundle.buffers.at[1].data, "abcd", 4);
  assert_true(bundle.main.inputs.count == 1 && bundle.entries.at[0].outputs.at[0] == 1);
  assert_string_equal(bundle.entries.at[0].name, "decode");
  const Launch *launch = &bundle.entries.at[0].launches.at[0];
  assert_true(launch->grid[2] == 4 && launch->block[0] == 64 && launch->dynamic_lds == 512 &&
              launch->combine);
  assert_true(launch->arguments.at[0].integer == INT64_MIN && launch->arguments.at[1].real == 0.1F);
  const TensorMap *map = &launch->arguments.at[2].map;
  assert_true(launch->early && map->rank == 2 && map->extents[0] == 14 && map->strides[0] == 16 &&
              map->box[1] == 8 && map->swizzle == 32);
  bundle_free(&bundle);
}

static void a_save_removes_only_what_rock_wrote(void **) {
  assert_true(save(example("old"), "out"));
  write_text("out/weights-7.bin", "the user's");
  assert_true(save((Bundle){.arch = "gfx942", .code = {"kernels.hsaco", "new", 3}}, "out"));
  assert_listing("out", "kernels.hsaco launch.json weights-7.bin");
}

static void a_failed_save_changes_nothing(void **) {
  assert_true(save(example("old"), "out"));
  assert_int_equal(mkdir("out/blocked", 0777), 0);
  Bundle bundle = example("new");
  bundle.extras.at[0].name = "blocked";
  assert_false(save(bundle, "out"));
  assert_listing("out", "blocked kernels.hsaco kernels.s launch.json weights-1.bin");
  assert_true(bundle_load("out", &bundle, &(Error){}));
  assert_memory_equal(bundle.code.data, "old", 3);
  bundle_free(&bundle);

  bundle = example("new");
  bundle.extras.at[0].name = arena_printf(&bundle.arena, "%0300d", 0); // too long for a file name
  assert_false(save(bundle, "new/out"));
  assert_listing(".", "out");
}

static void a_bad_manifest_is_refused(void **) {
  const char *good =
      "{'format': 1, 'arch': 'gfx950', 'code': 'code', 'unknown': [],\n"
      " 'buffers': [{'type': 'f16', 'shape': [2]}], 'inputs': [0], 'outputs': [],\n"
      " 'launches': [{'kernel': 'k', 'grid': [1, 1, 1], 'block': [64, 1, 1], 'arguments': [{'i32': 5},\n"
      " {'tensor_map': {'buffer': 0, 'offset': 0, 'element_bytes': 2, 'extents': [2, 1], 'strides': [16],\n"
      "                 'box': [32, 4], 'swizzle': 64}}]}]}";
  const struct {
    const char *from, *to, *complaint;
  } edits[] = {
      {"", "", nullptr},
      {"'format': 1, 'arch'", "'format': 3, 'chip'", "format 3 is newer than this rock"},
      {"'inputs':", "'inputs'", "launch.json:2:"},
      {"'arch'", "'chip'", "not found: arch"},
      {": 'code'", ": '../code'", "\"../code\" must name a file in the bundle's own folder"},
      {": 'code'", ": 'absent'", "cannot read ./absent"},
      {"f16", "f17", "buffer 0: unknown element type \"f17\""},
      {"[2]", "[-2]", "buffer 0: \"shape\" holds -2"},
      {"[2]", "[4294967296, 4294967296]", "is too large"},
      {"[2]", "[3], 'data': 'code'", "code has 4 bytes, but f16[3] needs 6"},
      {"[2]", "[2], 'data': 'code'", "buffer 0 is both an input and a constant"},
      {"[0]", "[1]", "\"inputs\" holds 1, outside the range 0 to 0"},
      {"[0]", "[0, 0]", "lists buffer 0 twice"},
      {"[1, 1, 1]", "[1, 1]", "launch 0: \"grid\" must list three extents"},
      {"'i32': 5", "'i32': 5000000000", "launch 0: argument 0: \"i32\" holds 5000000000"},
      {"'i32'", "'f16'", "argument 0: expected one of the keys"},
      {"'extents': [2, 1]", "'extents': [3, 1]", "argument 1: the tensor map reaches past the 4 bytes"},
      {"'extents': [2, 1]", "'extents': [2, 2]", "reaches past"},
      {"'offset': 0", "'offset': 16", "reaches past"},
      {"'offset': 0", "'offset': 2", "offset, 2, must be a multiple of 16"},
      {"[16]", "[24]", "stride on axis 1, 24, must be a multiple of 16"},
      {"[16]", "[]", "\"strides\" must be a list of length 1"},
      {"[32, 4]", "[32, 257]", "box has 257 elements on axis 1"},
      {"[32, 4]", "[64, 4]", "rows of 128 bytes"},
      {"'swizzle': 64", "'swizzle': 16", "swizzle must span 0, 32, 64 or 128"},
      {"'element_bytes': 2", "'element_bytes': 3", "elements must have 1, 2 or 4"},
  };
  write_text("code", "code");
  for (int i = 0; i < COUNT(edits); i++) {
    const char *at = strstr(good, edits[i].from);
    char text[1024];
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - good), good, edits[i].to, at + strlen(edits[i].from));
    for (char *quote = text; (quote = strchr(quote, '\''));)
      *quote = '"';
    write_text("launch.json", text);
    Bundle bundle;
    Error error = {};
    assert_int_equal(bundle_load(".", &bundle, &error), !edits[i].complaint);
    if (edits[i].complaint && !strstr(error.message, edits[i].complaint))
      assert_string_equal(error.message, edits[i].complaint);
    bundle_free(&bundle);
  }
}

#define IN_NEW_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, leave_and_remove_folder)

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_NEW_FOLDER(what_is_saved_is_loaded),
      IN_NEW_FOLDER(a_save_removes_only_what_rock_wrote),
      IN_NEW_FOLDER(a_failed_save_changes_nothing),
      IN_NEW_FOLDER(a_bad_manifest_is_refused),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
