// What the wordings of kernels' faults share.
#pragma once

#include <string>

#include "finding/clues.h"

namespace gpulab {

std::string thread_name(const Scene& scene, unsigned thread);     // "thread (3, 4)"
std::string block_name(const Scene& scene, std::uint64_t block);  // "block 7"
std::string launch_name(const Scene& scene);                      // "`add`, launched with ..."
std::string array_name(const Element& element);    // "`tile`", or "an allocation of 400 bytes"
std::string element_name(const Element& element);  // "element 255 of `tile`"

// The witness's line, labelled "thread 3 reads here" for the `deed` "reads".
Location doing(const Scene& scene, const Witness& witness, const std::string& deed,
               Action action = Action::other);

constexpr std::size_t kMostLocations = 5;
// Does nothing if the line is not known, or the finding is full.
void add_line(Finding& finding, Location where, std::string label);
// Nor if it has that line already.
void add_new_line(Finding& finding, const Location& where, std::string label);

// "`count`", or `otherwise` if there is no name.
std::string quoted_or(const std::string& name, const std::string& otherwise);

// Where Linux puts a process's code and data.
bool looks_like_host_address(Address address);

constexpr const char* kWaitForBarrier =
    "wait for the phase of the copy's barrier (`mbarrier.try_wait`, or `wait` on a "
    "`cuda::barrier`) first, and announce all the bytes that the phase brings";
constexpr const char* kFreshPollHelp =
    "declare the flag `volatile`, or poll it with `atomicAdd(flag, 0)` and set it with "
    "`atomicExch`";
constexpr const char* kAliasingNote = "all `extern __shared__` arrays start at the same address";
std::string aliasing_help(const std::string& first, const std::string& second);

// A finding at the fault's own witness, with a note of its block and launch.
Finding finding_at(const Fault& fault, Kind kind, const std::string& deed, std::string message,
                   std::string help, Action action = Action::other);

Finding describe_race(const Fault& fault, const fault::Race& race, const RaceClue& clue);
Finding describe_early_read(const Fault& fault, const fault::CopyInFlight& early,
                            const RaceClue& clue);
// Adds the cause and the remedy of an index that is out of range.
void advise_on_index(Finding& finding, const Element& element, const Clues& clues);
Finding describe_texture_fault(const Fault& fault, const fault::OfTexture& facts);

}  // namespace gpulab
