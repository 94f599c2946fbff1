// Calls from a kernel to the device runtime. The device answers them, and runs what they launch.
#include <algorithm>

#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"

namespace gpulab::sim {
namespace {

// The bytes that a call gives through its first argument.
unsigned output_bytes(std::string_view name) {
  if (name == "Malloc" || name.contains("Create") || name == "DeviceGetLimit") return 8;
  return name.starts_with("GetDevice") || name == "DeviceGetAttribute" ? 4 : 0;
}

std::string_view called_name(const ir::Instruction& call) {
  const auto callee = std::ranges::find(call.operands, ir::Operand::symbol, &ir::Operand::kind);
  std::string_view name = std::string_view(callee->name).substr(kDeviceRuntimePrefix.size());
  if (name.ends_with("_ptsz")) name.remove_suffix(5);
  return name;
}

void call_device_runtime(const Op& op, Warp& warp) {
  Worker& worker = warp.worker;
  worker.must_be_careful();
  for (const unsigned lane : EachLane{warp.active}) {
    DeviceCall call{.name = called_name(*op.detail->instruction),
                    .caller = worker.reporter().witness(warp.at(op, lane))};
    if (!worker.options.device_runtime) {
      throw lacking("launches from a kernel whose time is only estimated", call.caller.at);
    }
    for (const Slot slot : op.detail->inputs) call.arguments.push_back(warp.lanes<u64>(slot)[lane]);
    const DeviceAnswer answer = worker.options.device_runtime(call);
    warp.lanes<u64>(op.detail->outputs[0])[lane] = answer.result;
    warp.lanes<u64>(op.detail->outputs[1])[lane] = answer.output;
  }
  ++warp.effects;
  warp.ever_stored |= warp.active;
}

// A structure comes word by word.
void load_words_of(Emitter& e, const ir::Operand& variable, std::vector<Value>& words) {
  const auto place = e.frame().find(variable.name);
  if (!place || place->extent.size % 4 != 0 || place->extent.size > 12) e.refuse();
  const unsigned step = place->extent.size == 8 ? 8 : 4;
  for (std::int64_t at = 0; std::cmp_less(at, place->extent.size); at += step) {
    const ir::Operand address{.kind = ir::Operand::address, .value = at, .parts = {variable}};
    const Site site{.counted = false, .element_bytes = step};
    words.push_back(resize(e, emit_load(e, pointer_of(e, address, Space::param), site)[0], true));
  }
}

}  // namespace

bool lower_device_runtime_call(Emitter& e, std::string_view name,
                               std::span<const ir::Operand> arguments,
                               std::span<const ir::Operand> results) {
  if (!name.starts_with(kDeviceRuntimePrefix) || results.size() != 1) return false;
  e.draft().kernel.calls_device_runtime = true;
  std::vector<Value> inputs;
  for (const ir::Operand& variable : arguments) load_words_of(e, variable, inputs);
  const Value result = e.draft().fresh(true);
  const Value output = e.draft().fresh(true);
  e.emit(call_device_runtime, inputs, {result, output});

  const auto store = [&](const Pointer& to, Value value, unsigned bytes) {
    emit_store(e, to, {.counted = false, .element_bytes = bytes}, {resize(e, value, bytes == 8)});
  };
  const unsigned bytes = output_bytes(called_name(e.instruction()));
  if (bytes != 0 && !inputs.empty()) store({inputs[0]}, output, bytes);
  const auto place = e.frame().find(results[0].name);
  if (!place) e.refuse();
  const ir::Operand address{.kind = ir::Operand::address, .parts = {results[0]}};
  store(pointer_of(e, address, Space::param), result, place->extent.size);
  return true;
}

}  // namespace gpulab::sim
