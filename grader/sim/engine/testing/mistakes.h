// The kernels of hopper.cu are right unless they are given one of these.
#pragma once

enum class Mistake {
  none,
  no_start,
  no_wait,
  only_first_waits,
  no_barrier,
  no_fence,
  overwrites,
  more_bytes,
  fewer_bytes,
  more_arrivals,
  fewer_arrivals,
  odd_size,
  odd_address,
  past_the_end,
  keeps_a_group,
  early_release,
  lone_warp,
  unset_column,
  bad_descriptor,
};
