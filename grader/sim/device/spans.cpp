#include "sim/device/spans.h"

namespace gpulab::sim {
namespace {

Task task_of(const Work& work, Engine engine) {
  if (engine == Engine::to_device) return Task::to_device;
  if (engine == Engine::to_host) return Task::to_host;
  const bool moves_data = std::holds_alternative<cudaMemcpy3DParms>(work.parameters) ||
                          std::holds_alternative<cudaMemsetParams>(work.parameters);
  return moves_data ? Task::within_device : Task::kernel;
}

void add_span(Context& context, Span span, const wire::Stack& stack) {
  Timeline& timeline = context.activity.timeline;
  if (span.ms() <= 0) return;
  if (!timeline.is_full()) span.issued_at = context.lines.line_of(stack);
  timeline.add(std::move(span));
}

}  // namespace

void note_work(Context& context, const Issued& issued, const Cost& cost) {
  Span span{.task = task_of(issued.work, cost.engine),
            .name = issued.work.name,
            .stream = issued.stream.id,
            .start_ms = issued.end_ms - cost.ms,
            .end_ms = issued.end_ms};
  context.overlap.add(span, issued.work.graph_launch != 0, context.activity.totals);
  add_span(context, std::move(span), issued.work.issued_at);
}

void note_host_time(Context& context, double ms) {
  const std::string& call = context.call.name;
  const double now = context.queue.host_ms();
  add_span(context,
           {.task = Task::host,
            .name = call.starts_with("cu") ? "`" + call + "`" : "fetching managed pages",
            .start_ms = now - ms,
            .end_ms = now},
           context.call.request.stack);
}

}  // namespace gpulab::sim
