// Which of a kernel's results each row of a later kernel depends on.
#include "transforms/gridwise/followers.h"

#include "support/numbers.h"

enum { MAX_TRIED_REACH = 1 << 16 };

static int64_t positions_of(const Kernel *host) {
  return host->extents.of[AXIS_G] * host->extents.of[AXIS_M] * host->extents.of[AXIS_N];
}

static const Index *coordinate(const Kernel *host, const Index *position, Axis axis) {
  return at_output_position(host, position).variables[axis];
}

// A write may take only the first elements along an axis, as that of a top-k does.
static int64_t written_along(const Write *write, const Index *axis) {
  int64_t length = axis->range.high + 1;
  Exprs conjuncts = expr_conjuncts(write->guard);
  for (const Expr *const *x = conjuncts.at; x < conjuncts.at + conjuncts.count; x++) {
    const Index *last = (*x)->opcode == EXPR_NONNEGATIVE ? index_add((*x)->index, axis) : axis;
    length = last->count ? length : smaller(length, last->constant + 1);
  }
  return length;
}

// The position at which the host writes what `read` reads, or null.
static const Index *position_in_host(const Kernel *host, const Write *write, const Expr *read) {
  Kernel written = *host;
  if (!has_products(host))
    written.extents.of[AXIS_N] = written_along(write, kernel_axis(host, AXIS_N));
  int64_t columns = written.extents.of[AXIS_N];
  Rewrite flat = at_output_position(&written, axis_variable(host->pool, AXIS_M, positions_of(&written)));
  Inverse inverse;
  if (!index_invert(rewrite_index(&flat, write->index), positions_of(&written), read->index, &inverse))
    return nullptr;
  if (columns == host->extents.of[AXIS_N])
    return inverse.index;
  return index_add_scaled(index_mod(inverse.index, columns), index_div(inverse.index, columns),
                          host->extents.of[AXIS_N]);
}

// A follower's results lie where their sources do.
static const Index *position_in_follower(const Follower *follower, const Write *write, const Expr *read) {
  if (!follower->anchor)
    return nullptr;
  const int64_t *size = follower->rows.extents.of;
  int64_t length = write->index->uses & USES(AXIS_K)
                       ? written_along(write, kernel_axis(&follower->rows, AXIS_K))
                       : 1,
          elements = size[AXIS_M] * length;
  const Index *element = axis_variable(read->pool, AXIS_M, elements);
  Rewrite flat = {
      .variables = {[AXIS_M] = index_div(element, length), [AXIS_K] = index_mod(element, length)}};
  Inverse inverse;
  if (!index_invert(rewrite_index(&flat, write->index), elements, read->index, &inverse))
    return nullptr;
  return index_with(rewrite_index(&flat, follower->anchor), AXIS_M, inverse.index);
}

typedef LIST(const Index *) Positions;

// False if one cannot be told.
static bool add_positions(const Kernel *host, Followers earlier, const Expr *read, Positions *positions) {
  for (int i = -1; i < earlier.count; i++) {
    Writes writes = i < 0 ? host->writes : earlier.at[i].rows.writes;
    for (const Write *write = writes.at; write < writes.at + writes.count; write++) {
      if (!mlirValueEqual(write->buffer, read->value))
        continue;
      const Index *position =
          i < 0 ? position_in_host(host, write, read) : position_in_follower(&earlier.at[i], write, read);
      if (!position)
        return false;
      PUSH(host->pool->arena, *positions, position);
    }
  }
  return true;
}

static const Index *at_row_start(const Index *position) {
  return index_with(position, AXIS_K, index_constant(position->pool, 0));
}

static const Index *find_anchor(const Kernel *host, const Kernel *rows, Positions positions) {
  const Index *any = axis_variable(host->pool, AXIS_M, positions_of(host));
  for (int i = 0; i < positions.count; i++) {
    const Index *start = at_row_start(positions.at[i]);
    if (index_fits(start, 0, positions_of(host) - 1) &&
        index_invert(start, rows->extents.of[AXIS_M], any, &(Inverse){}))
      return positions.at[i];
  }
  return nullptr;
}

// The least multiple of `reach` that divides the extent, and whose runs never part the two coordinates.
static int64_t widened_reach(const Index *own, const Index *other, int64_t reach, int64_t extent) {
  for (int64_t tried = reach; tried < smaller(extent, MAX_TRIED_REACH); tried += reach)
    if (extent % tried == 0 && index_div(own, tried) == index_div(other, tried))
      return tried;
  return extent;
}

// Tiles past the live ones are not launched, so no row of theirs may have anything to do.
static bool rests_with_host(const Kernel *host, const Kernel *rows, Axis axis, const Index *own) {
  const Expr *is_launched = expr_below_size(own, live_extent(host, axis));
  bool rests = true;
  for (int i = 0; i < rows->writes.count; i++)
    rests &= expr_and(rows->writes.at[i].guard, is_launched) == rows->writes.at[i].guard;
  return rests;
}

static Follower of_whole_host(const Kernel *host, const Kernel *rows) {
  const int64_t *size = host->extents.of;
  return (Follower){.rows = *rows, .reach = {size[AXIS_G], size[AXIS_M], size[AXIS_N]}};
}

bool find_reach(const Chip *chip, const Kernel *host, Followers earlier, const Kernel *rows, Follower *out) {
  Exprs reads = kernel_nodes(rows, EXPR_READ);
  Positions positions = {};
  bool are_known = true;
  for (int i = 0; are_known && i < reads.count; i++)
    are_known = add_positions(host, earlier, reads.at[i], &positions);
  *out = (Follower){.rows = *rows, .anchor = are_known ? find_anchor(host, rows, positions) : nullptr};
  if (!out->anchor) {
    *out = of_whole_host(host, rows);
    bool reads_host = positions.count || !are_known;
    return reads_host && is_little_work(chip, rows);
  }
  for (Axis axis = AXIS_G; axis <= AXIS_N; axis++) {
    int64_t extent = host->extents.of[axis];
    const Index *own = coordinate(host, at_row_start(out->anchor), axis);
    if (!rests_with_host(host, rows, axis, own))
      return false;
    out->stride[axis] = out->reach[axis] = gcd(index_alignment(index_plus(own, -own->constant)), extent);
    out->offset[axis] = floor_mod(own->constant, out->stride[axis]);
    for (int i = 0; i < positions.count; i++)
      out->reach[axis] =
          widened_reach(own, coordinate(host, positions.at[i], axis), out->reach[axis], extent);
  }
  return true;
}

Follower one_for_one(const Kernel *host, const Kernel *rows) {
  int64_t columns = host->kind == KERNEL_ATTENTION ? host->extents.of[AXIS_N]
                                                   : 1; // the first tile of a row stores its maximum for all
  return (Follower){.rows = *rows,
                    .anchor = axis_variable(host->pool, AXIS_M, positions_of(host)),
                    .stride = {1, 1, 1},
                    .reach = {1, 1, columns}};
}
