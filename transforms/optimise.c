#include "transforms/optimise.h"

#include "dialect/arch.h"
#include "transforms/attention/attention.h"
#include "transforms/fusion/fusion.h"
#include "transforms/passes.h"

bool optimise_graph(Graph *graph) {
  bool is_one_kernel = wants_one_kernel(graph->function);
  fold_constants(graph);
  recognize_attention(graph);
  merge_reductions(graph);
  split_halves(graph);
  narrow_products(graph);
  contract_products(graph);
  mark_roundings(graph);
  Elements elements = is_one_kernel ? elements_of(graph) : (Elements){};
  fuse_kernels(graph);
  inline_short_reductions(graph);
  pair_siblings(graph);
  group_experts(graph);
  chain_products(graph);
  fold_norms(graph);
  if (is_one_kernel)
    reduce_in_epilogues(graph);
  if (is_one_kernel && !separate_kernels(graph, &elements))
    return false;
  choose_orders(graph);
  share_map_launches(graph);
  settle_roundings(graph);
  convert_looked_up_floats(graph);
  if (!is_one_kernel)
    pack_operands(graph);
  for (int i = 0; i < graph->kernels.count; i++)
    if (graph->kernels.at[i]->kind == KERNEL_ATTENTION)
      hoist_scales(graph->kernels.at[i]);
  return true;
}

bool fuse_graphs(ExprPool *pool, MlirOperation module, const Options *) {
  Operations functions = graph_functions(pool->arena, module);
  if (!check_kernel_level(functions))
    return false;
  for (int i = 0; i < functions.count; i++) {
    Graph graph = graph_lift(pool, functions.at[i]);
    if (!optimise_graph(&graph))
      return false;
    graph_rebuild(&graph);
  }
  return true;
}
