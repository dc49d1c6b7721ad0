// Compiles an attention in memory, runs it on the simulator, and checks one element.
#include <rock-c/Compiler.h>
#include <rock-c/Simulator.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TOKENS = 64, HEAD = 32 };

static const char graph[] =
    "!X = tensor<1x64x32xf32>  !T = tensor<1x32x64xf32>  !S = tensor<1x64x64xf32>\n"
    "!R = tensor<1x64x1xf32>  !Z = tensor<1xf32>\n"
    "func.func @main(%q: !X, %k: !X, %v: !X) -> !X {\n"
    "  %z = \"tosa.const\"() {values = dense<0.0> : !Z} : () -> !Z\n"
    "  %shift = \"tosa.const\"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>\n"
    "  %kt = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (!X) -> !T\n"
    "  %s = tosa.matmul %q, %kt, %z, %z : (!X, !T, !Z, !Z) -> !S\n"
    "  %max = tosa.reduce_max %s {axis = 2 : i32} : (!S) -> !R\n"
    "  %less = tosa.sub %s, %max : (!S, !R) -> !S\n"
    "  %e = tosa.exp %less : (!S) -> !S\n"
    "  %sum = tosa.reduce_sum %e {axis = 2 : i32} : (!S) -> !R\n"
    "  %inverse = tosa.reciprocal %sum : (!R) -> !R\n"
    "  %p = tosa.mul %e, %inverse, %shift : (!S, !R, tensor<1xi8>) -> !S\n"
    "  %o = tosa.matmul %p, %v, %z, %z : (!S, !X, !Z, !Z) -> !X\n"
    "  return %o : !X\n"
    "}\n";

static void check(RockError error) {
  if (rockErrorIsNull(error))
    return;
  fprintf(stderr, "%s\n", rockErrorGetMessage(error));
  exit(1);
}

int main(void) {
  RockOption chip = {"arch", "gfx950"};
  RockSource source = rockSourceFromMemory("attention", graph, sizeof graph - 1);
  RockBundle bundle;
  check(rockCompile(source, (RockOptions){&chip, 1}, NULL, &bundle));
  for (int i = 0; i < rockBundleGetEntry(bundle, 0).numLaunches; i++)
    printf("launch %d: %s\n", i + 1, rockBundleGetLaunch(bundle, 0, i).kernel);

  static float q[TOKENS * HEAD], k[TOKENS * HEAD], v[TOKENS * HEAD], o[TOKENS * HEAD];
  for (int i = 0; i < TOKENS * HEAD; i++)
    q[i] = sinf((float)i), k[i] = cosf((float)(i % 97)), v[i] = (float)(i % 7);
  check(rockSimulate(bundle, 0, (void *[]){q, k, v}, (void *[]){o}, NULL));
  rockBundleDestroy(bundle);

  double sum = 0, weighted = 0;
  for (int key = 0; key < TOKENS; key++) {
    double score = 0;
    for (int d = 0; d < HEAD; d++)
      score += q[d] * k[key * HEAD + d];
    sum += exp(score), weighted += exp(score) * v[key * HEAD];
  }
  printf("o[0][0] is %.4f, and should be %.4f\n", o[0], weighted / sum);
  return fabs(o[0] - weighted / sum) < 1e-4 ? 0 : 1;
}
