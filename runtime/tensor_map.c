// The rules of cuTensorMapEncodeTiled, which itself only says "invalid value", and knows no buffer's size.
#include "runtime/bundle.h"

#include <inttypes.h>

enum { ALIGNMENT_BYTES = 16, MAX_BOX_EXTENT = 256 };
static const int64_t max_extent = 1LL << 32, stride_limit = 1LL << 40;

static bool check_box(const TensorMap *map, Error *error) {
  for (int axis = 0; axis < map->rank; axis++)
    if (map->box[axis] < 1 || map->box[axis] > MAX_BOX_EXTENT)
      return fail(error, "the tensor map's box has %" PRId64 " elements on axis %d, but may have 1 to %d",
                  map->box[axis], axis, MAX_BOX_EXTENT);
  if (map->swizzle != 0 && map->swizzle != 32 && map->swizzle != 64 && map->swizzle != 128)
    return fail(error, "the tensor map's swizzle must span 0, 32, 64 or 128 bytes");
  int64_t row_bytes = map->box[0] * map->element_bytes;
  if (row_bytes % ALIGNMENT_BYTES || (map->swizzle && row_bytes > map->swizzle))
    return fail(error,
                "the tensor map's box has rows of %" PRId64
                " bytes, which must be a multiple of %d and within the span of any swizzle",
                row_bytes, ALIGNMENT_BYTES);
  return true;
}

bool tensor_map_check(const TensorMap *map, size_t buffer_bytes, Error *error) {
  if (map->element_bytes != 1 && map->element_bytes != 2 && map->element_bytes != 4)
    return fail(error, "the tensor map's elements must have 1, 2 or 4 bytes");
  if (map->offset < 0 || map->offset % ALIGNMENT_BYTES)
    return fail(error, "the tensor map's offset, %" PRId64 ", must be a multiple of %d from 0 up",
                map->offset, ALIGNMENT_BYTES);
  __int128 end = (__int128)map->offset + map->element_bytes;
  for (int axis = 0; axis < map->rank; axis++) {
    int64_t stride = axis ? map->strides[axis - 1] : map->element_bytes;
    if (map->extents[axis] < 1 || map->extents[axis] > max_extent)
      return fail(error, "the tensor map's extent on axis %d must be 1 to 2^32", axis);
    if (axis && (stride < 0 || stride >= stride_limit || stride % ALIGNMENT_BYTES))
      return fail(error,
                  "the tensor map's stride on axis %d, %" PRId64 ", must be a multiple of %d below 2^40",
                  axis, stride, ALIGNMENT_BYTES);
    end += (__int128)(map->extents[axis] - 1) * stride;
  }
  if (end > buffer_bytes)
    return fail(error, "the tensor map reaches past the %zu bytes of its buffer", buffer_bytes);
  return check_box(map, error);
}
