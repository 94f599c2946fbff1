#include <utility>

#include "sim/diagnosis/causes.h"
#include "sim/ir/pointer_types.h"

namespace gpulab::sim::diagnosis {
namespace {

// The user's lines that call the function; where the caller is a library's too, that one's callers.
void add_callers(const Case& whole, const ir::Analysis& callee, std::set<const ir::Analysis*>& seen,
                 std::vector<Location>& callers) {
  if (!seen.insert(&callee).second) return;
  const auto calls_it = [&](const Instruction& one) {
    return one.opcode == Opcode::call &&
           std::ranges::contains(one.operands, callee.function.name, &Operand::name);
  };
  for (const ir::Analysis& code : whole.functions) {
    for (const Instruction* call : instructions_where(code, calls_it)) {
      const Location at = place_of(whole, *call);
      if (ir::is_library_header(at.file)) {
        add_callers(whole, code, seen, callers);
      } else if (!std::ranges::contains(callers, at)) {
        callers.push_back(at);
      }
    }
  }
}

std::vector<Location> callers_of(const Case& whole) {
  std::vector<Location> places = places_of(whole, *whole.instruction);
  places.pop_back();
  std::erase_if(places, [](const Location& at) { return ir::is_library_header(at.file); });
  if (!places.empty()) return {places.front()};
  std::set<const ir::Analysis*> seen;
  add_callers(whole, code_of(whole, *whole.instruction), seen, places);
  return places;
}

bool is_array_of_structs(const AddressParts& address, const Term* pointer,
                         const std::string& name) {
  if (pointer != nullptr && pointer->parameter->type.ends_with('*')) {
    return ir::bytes_of_number_at(pointer->parameter->type) == 0 &&
           !pointer->parameter->type.starts_with("void");
  }
  const Tokens line = tokens_of(address.whole, place_of(address.whole, address.access));
  return std::ranges::any_of(subscripted(line, name), [&](Tokens use) {
    return &use.back() != &line.back() && (&use.back())[1].text == ".";
  });
}

// Gives the element the name and the size that the kernel has for it.
ArrayClues name_element(const AddressParts& address, Element& element) {
  const Allocation* const allocation = address.whole.memory.find(element.start);
  ArrayClues array;
  const Term* pointer = nullptr;
  if (allocation != nullptr) {
    array.allocators_caller = allocation->allocators_caller;
    if (const std::optional<Rows>& rows = allocation->rows) {
      array.pitch = rows->pitch;
      array.row_bytes = rows->width;
    }
    pointer = address.pointer(allocation);
    const auto passed = std::ranges::find(address.parameters, element.start, &Parameter::value);
    const Parameter* parameter = passed != address.parameters.end() ? &*passed : nullptr;
    if (pointer != nullptr) parameter = pointer->parameter;
    if (parameter != nullptr && parameter->type.contains('*') && !parameter->name.empty() &&
        address.whole.memory.find(parameter->value) == allocation) {
      array.pointer = {parameter->name,
                       static_cast<std::int64_t>(parameter->value - element.start)};
      // Indices count from the allocation's start, so only a pointer to there can name it.
      if (array.pointer.value == 0 && parameter->name != element.array) {
        array.hosts_name = std::exchange(element.array, parameter->name);
      }
    }
  }
  const std::int64_t stride = address.stride();
  if (stride > element.bytes && std::cmp_less_equal(stride, element.array_bytes) &&
      element.array_bytes % stride == 0 && is_array_of_structs(address, pointer, element.array)) {
    element.bytes = stride;
  }
  return array;
}

// An index far out of range leaves its array's surroundings, and may land in another's.
std::optional<fault::Overrun> as_overrun(const AddressParts& address, Address where, bool writes) {
  const Memory& memory = address.whole.memory;
  const Term* const pointer = address.pointer(memory.find(where));
  const Allocation* const own = pointer != nullptr ? memory.find(pointer->value) : nullptr;
  if (own == nullptr || own == memory.find(where) || own->freed_at ||
      address.access.types.empty()) {
    return std::nullopt;
  }
  return fault::Overrun{{.array = own->name,
                         .array_bytes = own->size,
                         .allocated_at = own->allocated_at,
                         .offset = static_cast<std::int64_t>(where - own->address),
                         .bytes = std::max(address.access.types.back().bytes(), 1U),
                         .start = own->address},
                        writes};
}

// One overload for each kind of facts that the code has more to say about.
struct Investigation {
  const Case& whole;
  const Fault& fault;
  Clues& clues;

  void operator()(const auto& /*facts*/) const {}

  // Returns false if the access stays near its own array, or has none.
  bool take_as_overrun(const AddressParts& address, Address where, bool writes) const {
    std::optional<fault::Overrun> overrun = as_overrun(address, where, writes);
    if (overrun) explain_overrun(address, *overrun);
    return overrun.has_value();
  }

  void explain_overrun(const AddressParts& address, fault::Overrun overrun) const {
    clues.array = name_element(address, overrun.element);
    clues.index = explain_index(address, fault, overrun.element, clues.array);
    clues.facts = std::move(overrun);
  }

  void operator()(const fault::Overrun& overrun) const {
    const AddressParts address(whole, *whole.instruction, overrun.writes);
    const Element& element = overrun.element;
    const bool is_allocated = element.space == Space::global || element.space == Space::constant;
    if (!is_allocated ||
        !take_as_overrun(address, element.start + element.offset, overrun.writes)) {
      explain_overrun(address, overrun);
    }
  }

  void operator()(const fault::WildPointer& wild) const {
    const AddressParts address(whole, *whole.instruction, wild.writes);
    if (take_as_overrun(address, wild.address, wild.writes)) return;
    clues.pointer = explain_pointer(address, fault.scene);
  }

  void operator()(const fault::UseAfterFree& use) const {
    const AddressParts address(whole, *whole.instruction, use.writes);
    const Allocation* const allocation = whole.memory.find(use.address);
    if (allocation == nullptr || take_as_overrun(address, use.address, use.writes)) return;
    Element element{.array = use.array, .start = allocation->address};
    clues.array = name_element(address, element);
    clues.release = allocation->release;
    std::get<fault::UseAfterFree>(clues.facts).array = element.array;
  }

  void operator()(const fault::Misaligned& odd) const {
    clues.array = name_element(AddressParts(whole, *whole.instruction, odd.writes),
                               std::get<fault::Misaligned>(clues.facts).element);
  }

  void operator()(const fault::UnsetMemory& /*unset*/) const {
    const AddressParts address(whole, *whole.instruction, false);
    Element& element = std::get<fault::UnsetMemory>(clues.facts).element;
    clues.array = name_element(address, element);
    clues.unset = explain_unset(address, element, clues.array);
  }

  void operator()(const fault::Race& /*race*/) const {
    auto& race = std::get<fault::Race>(clues.facts);
    const AddressParts address(whole, *whole.instruction, race.later_verb != fault::Race::reads);
    clues.array = name_element(address, race.element);
    clues.race = explain_race(address, fault, race);
  }

  void operator()(const fault::EndlessLoop& /*loop*/) const {
    clues.is_plain_poll = closes_plain_poll(whole, *whole.instruction);
  }

  void operator()(const fault::CopyInFlight& early) const {
    if (early.is_bulk) return;
    clues.race = explain_early_read(whole, *whole.instruction, true).value_or(RaceClue{});
  }
};

}  // namespace

void investigate(const Case& whole, const Fault& fault, Clues& clues) {
  clues.is_in_library = ir::is_library_header(fault.witness.at.file);
  clues.callers = callers_of(whole);
  std::visit(Investigation{whole, fault, clues}, fault.facts);
}

}  // namespace gpulab::sim::diagnosis
