#include "judge/explainer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "judge/why/difference.h"
#include "judge/why/listings.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

using sim::trace::KnownArray;

// An output that is off by less of its terms' size may only have been rounded.
constexpr double kClose = 0x1p-6;

// A struct is taken as plain bytes, unless it has the size of a number.
sim::ir::Type type_of(const suite::Storage& buffer) {
  using sim::ir::Type;
  constexpr std::array kKinds{Type::bits, Type::floating, Type::signed_int, Type::unsigned_int};
  const std::size_t bytes = buffer.element_bytes;
  if (bytes > 8 || !std::has_single_bit(bytes)) return {Type::bits, 8};
  return {kKinds.at(std::to_underlying(buffer.number)), static_cast<std::uint8_t>(8 * bytes)};
}

KnownArray known_array(const Call& call, const std::shared_ptr<suite::Storage>& buffer) {
  KnownArray array{.name = buffer->name,
                   .bytes = buffer->bytes,
                   .type = type_of(*buffer),
                   .is_set = buffer->holds_input()};
  if (array.type.bytes() == buffer->element_bytes) array.row_length = buffer->row_length;
  const auto argument = std::ranges::find(call.arguments, buffer, &suite::Argument::storage);
  array.origin = std::min<std::size_t>(argument->integer / array.type.bytes(), array.size());
  return array;
}

std::uint64_t bits_of(const KnownArray& array, std::size_t index) {
  return sim::trace::bits_at(&array.bytes[index * array.type.bytes()], array.type.bytes());
}

// A single byte holds the filling by chance too often.
bool is_unwritten(const KnownArray& array, std::size_t index) {
  const unsigned bytes = array.type.bytes();
  return !array.is_set && bytes > 1 && suite::holds_unwritten(&array.bytes[index * bytes], bytes);
}

std::vector<std::string> values_of(const KnownArray& array) {
  std::vector<std::string> values;
  for (std::size_t i = array.origin; i < array.size(); ++i) {
    values.push_back(
        is_unwritten(array, i) ? "" : sim::trace::show_value(bits_of(array, i), array.type));
  }
  return values;
}

}  // namespace

void Explainer::before(const Call& call, Bench& bench) {
  ++record_.last_call;
  arrays_.clear();
  for (const auto& buffer : call.buffers()) arrays_.push_back(known_array(call, buffer));
  if (is_traced()) {
    kept_ = call.buffers();
    for (std::size_t i = 0; i < kept_.size(); ++i) arrays_[i].address = bench.address_of(kept_[i]);
    recorder_.start({subject_.replay->focus, subject_.replay->followed, arrays_});
  }
  if (!has_own_sizes() || subject_.replay) return;
  check_size_names();
  record_.listings.clear();
  list(call, suite::Role::output, "");
}

void Explainer::after(const Call& call) {
  if (has_own_sizes() && !subject_.replay) {
    list(call, suite::Role::input, " after the call");
    if (call.result) {
      const KnownArray result{
          .bytes = call.result->bytes, .type = type_of(*call.result), .is_set = true};
      record_.listings.push_back(
          list_array(fmt::format("`{}` returned", call.name), values_of(result), 0));
    }
  }
  if (!is_traced() || !subject_.replay->followed) return;
  record_.listings = list_journal(recorder_.journal(), [&](const Location& at) {
    const auto& sources = subject_.program.sources;
    const auto source =
        std::ranges::find(sources, build::source_name(at.file), &submission::Source::name);
    return source != sources.end() ? line_in(source->text, at.line) : std::string_view();
  });
}

void Explainer::list(const Call& call, suite::Role left_out, const std::string& suffix) {
  for (const auto& buffer : call.buffers()) {
    if (buffer->role == left_out || buffer->role == suite::Role::scratch) continue;
    const KnownArray array = known_array(call, buffer);
    record_.listings.push_back(
        list_array(fmt::format("`{}`{}", array.name, suffix), values_of(array), array.row_length));
  }
}

void Explainer::trace_back(const suite::WrongOutput& output) {
  const auto array = std::ranges::find(arrays_, output.array, &KnownArray::name);
  // A lab may have given its buffers other names than the kit's.
  if (record_.suspect || array == arrays_.end()) return;
  const std::size_t index = array->origin + output.index;
  const unsigned bytes = array->type.bytes();
  if (index >= array->size()) {
    throw Failure(fmt::format("a test traces an element outside `{}`", output.array));
  }
  record_.suspect = {{index, bytes}, output.relative_error.value_or(1) < kClose};
  if (!is_traced() || !subject_.replay->focus || is_unwritten(*array, index)) return;
  const std::optional<sim::trace::Spot> spot = recorder_.find(*array, index * bytes);
  if (!spot) {
    const std::string why =
        fmt::format("it was not traced, as no array on the device was found to hold what `{}` does",
                    array->name);
    record_.result.trace = Trace{.notes = {why}};
    return;
  }
  const sim::trace::Provenance provenance = recorder_.provenance(*spot, bytes);
  if (provenance.writer == sim::trace::Provenance::Writer::nobody) return;  // the test has said so
  Trace trace = explain_output(output, provenance, arrays_);
  for (Location& at : trace.locations) at.file = build::source_name(at.file);
  if (provenance.writer == sim::trace::Provenance::Writer::thread && !record_.result.hidden) {
    const std::string test = has_own_sizes() ? "" : "--test " + record_.result.name + " ";
    trace.help +=
        fmt::format("{}to follow the thread, check with `{}{}`", trace.help.empty() ? "" : "\n",
                    test, thread_options(provenance.scene, provenance.store));
  }
  record_.result.trace = std::move(trace);
}

int Explainer::own_size(const std::string& name, int usual, int lowest, int highest) {
  size_names_.push_back(name);
  if (!subject_.own_sizes || !subject_.own_sizes->contains(name)) return usual;
  const int size = subject_.own_sizes->at(name);
  if (size < lowest || size > highest) {
    throw Failure(fmt::format("with `--size`, {} must be from {} to {}", name, lowest, highest));
  }
  return size;
}

void Explainer::check_size_names() const {
  for (const auto& [name, size] : subject_.own_sizes.value_or(OwnSizes{})) {
    if (std::ranges::contains(size_names_, name)) continue;
    throw Failure(
        fmt::format("this lab has no size `{}`; it has {}", name, join(size_names_, ", ")));
  }
}

void Explainer::show_expected(const std::string& array, const std::vector<double>& values,
                              std::size_t row_length) {
  if (!has_own_sizes() || subject_.replay) return;
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const double value : values) texts.push_back(fmt::format("{}", value));
  record_.listings.push_back(list_array(fmt::format("`{}` should be", array), texts, row_length));
}

}  // namespace gpulab::judge
