// A segmented scan over a strip: 128 neighbouring values, of which each lane of a warp has four.
#pragma once

constexpr int kStrip = 128;

// Replaces each value by the sum from the last head up to it, or from the strip's start if there is
// none. Byte i of `heads` is 1 if the lane's value i is a head. All 32 lanes must call it.
//
//   values  3 1 4 1 | 5 9 2 6
//   heads   0 0 1 0 | 0 0 0 1
//   result  3 4 4 5 | 10 19 21 6
__device__ inline float4 running_sums(float4 v, unsigned heads) {
  if (!(heads & 0x00000100)) v.y += v.x;
  if (!(heads & 0x00010000)) v.z += v.y;
  if (!(heads & 0x01000000)) v.w += v.z;

  // The lanes' last sums run on, back to the nearest lane that has a head.
  const int lane = threadIdx.x % 32;
  const unsigned lanes_with_heads = __ballot_sync(0xffffffff, heads != 0) | 1;
  const int reach = __clz(lanes_with_heads << (31 - lane));
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const float other = __shfl_up_sync(0xffffffff, v.w, distance);
    if (distance <= reach) v.w += other;
  }

  const float before = __shfl_up_sync(0xffffffff, v.w, 1);
  if (lane > 0) {
    if (!(heads & 0x000000ff)) v.x += before;
    if (!(heads & 0x0000ffff)) v.y += before;
    if (!(heads & 0x00ffffff)) v.z += before;
  }
  return v;
}
