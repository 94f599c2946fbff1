// One investigation for each kind of fault.
#pragma once

#include "sim/diagnosis/address.h"

namespace gpulab::sim::diagnosis {

// Each takes an element that has the kernel's name and size for it.
IndexClue explain_index(const AddressParts& address, const Fault& fault, const Element& element,
                        const ArrayClues& array);
UnsetClue explain_unset(const AddressParts& address, const Element& element,
                        const ArrayClues& array);
PointerClue explain_pointer(const AddressParts& address, const Scene& scene);
RaceClue explain_race(const AddressParts& address, const Fault& fault, const fault::Race& race);

// Nothing unless a lock or a flag is meant to order the two.
std::optional<RaceClue> explain_handover(const Case& whole, const Instruction& write,
                                         const Instruction& other, bool is_in_one_block);
// For a read that follows a wait, with no fence between them.
RaceClue explain_missing_acquire(const Case& whole, const Instruction& read);
// Nothing unless `other` is a plain load that a loop waits on, or comes after such a loop.
std::optional<RaceClue> explain_plain_poll(const Case& whole, const Instruction& write,
                                           const Instruction& other);
// Whether the jump closes such a loop.
bool closes_plain_poll(const Case& whole, const Instruction& jump);
// Nothing unless barriers with separate arrivals and waits are.
std::optional<RaceClue> explain_stages(const Case& whole, const Instruction& write,
                                       const Instruction& other);
// For a read of what `cp.async` fills. Nothing if it waits for the copies as it should.
std::optional<RaceClue> explain_early_read(const Case& whole, const Instruction& read,
                                           bool is_in_flight);

}  // namespace gpulab::sim::diagnosis
