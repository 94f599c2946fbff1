// Runs nvcc's two front ends at the same time, which takes about a third off a compile.
//
// nvcc reads a file once for the host (cudafe++) and then once for the device (cicc). All that the
// second takes from the first is the *module id*, which goes into the names of private symbols.
// cicc can work that out for itself, so it need not wait. If its id differs after all, as it may in
// a file that defines nothing public, it runs again with the first's.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpulab::build {

// A script for /bin/sh that makes and prints what nvcc would. `dry_run` is all that
// `nvcc --dryrun --keep -c` has printed. Nothing if its steps are not the usual ones.
std::optional<std::string> overlapped_steps(std::string_view dry_run);

}  // namespace gpulab::build
