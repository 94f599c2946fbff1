// The name in JSON of each field of a result. One list serves both writing and reading: `field` is
// called with each name and member in turn.
#pragma once

#include "judge/result.h"
#include "sim/model/metrics.h"

namespace gpulab::report {

void list_fields(Location& at, auto& field) {
  field("file", at.file);
  field("line", at.line);
  field("column", at.column);
  field("label", at.label);
  field("action", at.action);
}

void list_fields(Finding& finding, auto& field) {
  field("kind", finding.kind);
  field("severity", finding.severity);
  field("message", finding.message);
  field("locations", finding.locations);
  field("notes", finding.notes);
  field("help", finding.help);
  field("names", finding.names);
}

void list_fields(sim::AccessSample& sample, auto& field) {
  field("shared", sample.is_shared);
  field("store", sample.is_store);
  field("bytes", sample.bytes);
  field("lanes", sample.lanes);
  field("offsets", sample.offsets);
  field("object", sample.object);
  field("cost", sample.cost);
  field("ideal", sample.ideal);
}

void list_fields(sim::Loss& loss, auto& field) {
  field("kind", loss.kind);
  field("modelled_ms", loss.ms);
}

void list_fields(sim::LineReport& line, auto& field) {
  list_fields(line.location, field);
  for (const auto& [name, member] : sim::counter_fields()) {
    field.unless_zero(name, line.counters.*member);
  }
  field("samples", line.samples);
  field("modelled_ms", line.ms);
  field("losses", line.losses);
}

void list_fields(Occupancy& occupancy, auto& field) {
  field("blocks_per_sm", occupancy.blocks_per_sm);
  field("warps_per_sm", occupancy.warps_per_sm);
  field("share", occupancy.share);
  field("limited_by", occupancy.limited_by);
  field("waves", occupancy.waves);
}

void list_fields(sim::TimeLimit& limit, auto& field) {
  field("name", limit.name);
  field("modelled_ms", limit.ms);
}

void list_fields(sim::KernelReport& kernel, auto& field) {
  field("name", kernel.name);
  field("modelled_ms", kernel.time.ms);
  field("longest_launch_modelled_ms", kernel.longest_launch_ms);
  field("estimate", kernel.is_estimate);
  field("time_is_guess", kernel.time.is_guess);
  field("limits", kernel.time.limits);
  field("launched_at", kernel.launched_at);
  field("grid", kernel.grid);
  field("block", kernel.block);
  field("shared_bytes_per_block", kernel.shared_bytes);
  field("registers", kernel.resources.registers);
  field("spill_store_bytes", kernel.resources.spill_store_bytes);
  field("spill_load_bytes", kernel.resources.spill_load_bytes);
  field("occupancy", kernel.occupancy);
  for (const auto& [name, member] : sim::counter_fields()) field(name, kernel.counters.*member);
  field("losses", kernel.losses);
  field("lines", kernel.lines);
}

void list_fields(sim::Span& span, auto& field) {
  field("task", span.task);
  field("name", span.name);
  field("issued_at", span.issued_at);
  field("stream", span.stream);
  field("start_modelled_ms", span.start_ms);
  field("end_modelled_ms", span.end_ms);
}

void list_fields(sim::Timeline& timeline, auto& field) {
  field("spans", timeline.spans);
  field("left_out", timeline.left_out);
}

void list_fields(judge::Picture& picture, auto& field) {
  field("title", picture.title);
  field("rows", picture.rows);
  field("columns", picture.columns);
  field("rows_per_cell", picture.rows_per_cell);
  field("columns_per_cell", picture.columns_per_cell);
  field("block_rows", picture.block_rows);
  field("block_columns", picture.block_columns);
  field("cells", picture.cells);
}

void list_fields(judge::SourceFile& source, auto& field) {
  field("name", source.name);
  field("path", source.path);
  field("text", source.text);
}

void list_fields(judge::Trace& trace, auto& field) {
  field("message", trace.message);
  field("locations", trace.locations);
  field("notes", trace.notes);
  field("help", trace.help);
  field("names", trace.names);
}

void list_fields(judge::Listing& listing, auto& field) {
  field("title", listing.title);
  field("text", listing.text);
}

void list_fields(judge::TestResult& test, auto& field) {
  field("name", test.name);
  field("group", test.group);
  field("hidden", test.hidden);
  field("verdict", test.verdict);
  field("sizes", test.sizes);
  field("message", test.message);
  field("findings", test.findings);
  field("output", test.output);
  field("picture", test.picture);
  field("kernels", test.kernels);
  field("replay", test.replay);
  field("prominence", test.prominence);
  field("trace", test.trace);
}

void list_fields(judge::RubricRow& row, auto& field) {
  field("category", row.category);
  field("name", row.name);
  field("standing", row.standing);
  field("score", row.score);
  field("max_score", row.max_score);
  field("detail", row.detail);
}

void list_fields(judge::Speed& speed, auto& field) {
  field("measured", speed.measured);
  field("sampled", speed.is_sampled);
  field(speed.measured ? "measured_ms" : "modelled_ms", speed.ms);
  field(speed.measured ? "reference_measured_ms" : "reference_modelled_ms", speed.reference_ms);
  field("ratio", speed.ratio);
  field("full_ratio", speed.full_ratio);
  field("pass_ratio", speed.pass_ratio);
  field("repeats", speed.repeats);
  field("spread", speed.spread);
  field("sizes", speed.sizes);
  field("name", speed.name);
}

void list_fields(judge::Result& result, auto& field) {
  field("outcome", result.outcome);
  field("device", result.device);
  field("passed", result.passed);
  field("command", result.mode);
  field("message", result.message);
  field("lab", result.lab);
  field("title", result.title);
  field("device_name", result.device_name);
  field("cuda_version", result.cuda_version);
  field("confinement", result.confinement);
  field("advisory", result.advisory);
  field("notes", result.notes);
  field("seed", result.seed);
  field("hidden_tests_remain", result.hidden_tests_remain);
  field("program_status", result.program_status);
  field("command_line", result.command);
  field("cuda_processes", result.cuda_processes);
  field("failures", result.failures);
  field("rubric", result.rubric);
  field("speed", result.speed);
  field("speed_cases", result.speed_cases);
  field("findings", result.findings);
  field("compiler_output", result.compiler_output);
  field("tests", result.tests);
  field("kernels", result.kernels);
  field("reference_kernels", result.reference_kernels);
  field("timeline", result.timeline);
  field("slowdown", result.slowdown);
  field("trace", result.trace);
  field("listings", result.listings);
  field("sources", result.sources);
}

}  // namespace gpulab::report
