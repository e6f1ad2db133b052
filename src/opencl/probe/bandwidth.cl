// The words are a pattern that the host can compute, so it can check each work-item's sum.
kernel void fill(global uint16 *data) {
  uint16 index = (uint)get_global_id(0) * 16 + (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  data[get_global_id(0)] = index * index * 2654435761u + index;
}

#define TOTAL4(v) (v.x + v.y + v.z + v.w)
#define TOTAL16(v) (TOTAL4(v.s0123) + TOTAL4(v.s4567) + TOTAL4(v.s89ab) + TOTAL4(v.scdef))

// A group reads one block. Neighbouring work-items read neighbouring vectors, and eight loads are in flight at once.
#define READ(WIDTH, LOADS) \
  kernel void read_##WIDTH##_##LOADS(global const uint##WIDTH *restrict data, global uint *restrict sums) { \
    size_t step = get_local_size(0); \
    data += get_group_id(0) * step * LOADS + get_local_id(0); \
    uint##WIDTH sum = 0; \
    _Pragma("unroll") for (int load = 0; load < LOADS; load += 8, data += 8 * step) \
      sum += data[0] + data[step] + data[2 * step] + data[3 * step] + data[4 * step] + data[5 * step] + data[6 * step] + data[7 * step]; \
    sums[get_global_id(0)] = TOTAL##WIDTH(sum); \
  }
