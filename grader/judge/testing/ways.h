// Four problems, and ways to solve them that the work gate must tell apart.
#pragma once

// Of n keys: their running sums, how many have each low byte, the keys in order, the odd keys.
enum class Problem { scan, histogram, sort, compaction };

enum class Way {
  // The host does the work, and its result gets to the output like this.
  uploaded,
  uploaded_after_busy_work,
  copied_by_a_kernel,
  beside_busy_work,
  beside_work_that_never_ends,
  as_arguments,
  through_constant_memory,
  through_mapped_memory,
  by_atomics,
  plus_zero,
  decoded,
  gathered,
  one_step_short,  // of a scan, so that a kernel adds each sum's last key
  by_a_library,    // whose kernel does the work in place of the host
  // The answer's own kernels do the work.
  by_one_thread,
  by_comparing,           // a sort that only moves keys
  in_runs,                // a histogram that adds runs of equal keys at once
  with_sums_on_the_host,  // a scan whose blocks' sums go to the host and back
  checked_on_the_host,
};

// Returns the length of the result. `keys` may be on either side, and `out` is on the device.
int solve(Problem problem, Way way, const unsigned* keys, unsigned* out, int n);

// Row r has the entries from starts[r] up to starts[r + 1], which the host reads back.
void multiply(const int* starts, const float* entries, const float* x, float* y, int rows);
