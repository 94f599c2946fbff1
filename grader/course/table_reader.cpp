#include "course/table_reader.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "support/files.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

constexpr std::size_t kLargestFile = 1 << 20;
constexpr int kFormat = 1;

toml::table parse_file(const std::filesystem::path& file) {
  const std::string text = read_file(file, kLargestFile + 1);
  if (text.size() > kLargestFile) {
    throw CourseError(
        fmt::format("{} is larger than {}", file.string(), describe_bytes(kLargestFile)));
  }
  if (text.find('\0') != std::string::npos) {
    throw CourseError(file.string() + " looks like UTF-16; save it as UTF-8");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw CourseError(
        fmt::format("{}:{}: {}", file.string(), error.source().begin.line, error.description()));
  }
}

}  // namespace

struct TableReader::State {
  std::filesystem::path file;
  std::shared_ptr<const toml::table> root;
  const toml::table* table = nullptr;

  const toml::node& at(const TableReader& reader, const std::string& key) const {
    const toml::node* node = table->get(key);
    if (node == nullptr) throw reader.error(key, fmt::format("`{}` is missing", key));
    return *node;
  }

  TableReader child(const toml::table* inner) const {
    return TableReader(std::make_shared<State>(State{file, root, inner}));
  }
};

TableReader TableReader::open(const std::filesystem::path& file) {
  const auto root = std::make_shared<const toml::table>(parse_file(file));
  TableReader reader(std::make_shared<State>(State{file, root, root.get()}));
  if (reader.number("format") != kFormat) {
    throw reader.error("format", fmt::format("this gpulab reads format {} only", kFormat));
  }
  return reader;
}

void TableReader::allow(const std::vector<std::string>& known) const {
  for (const std::string& key : keys()) {
    if (std::find(known.begin(), known.end(), key) == known.end()) {
      throw error(key, fmt::format("unknown key `{}`{}", key, did_you_mean(key, known)));
    }
  }
}

bool TableReader::has(const std::string& key) const { return state_->table->contains(key); }

bool TableReader::has_list(const std::string& key) const {
  return (*state_->table)[key].is_array();
}

std::vector<std::string> TableReader::keys() const {
  std::vector<std::string> names;
  for (const auto& [key, value] : *state_->table) names.emplace_back(key.str());
  return names;
}

std::string TableReader::text(const std::string& key) const {
  const auto value = state_->at(*this, key).value_exact<std::string>();
  if (!value) throw error(key, fmt::format("`{}` must be text in quotes", key));
  if (value->empty()) throw error(key, fmt::format("`{}` is empty", key));
  return *value;
}

std::string TableReader::text_or(const std::string& key, const std::string& fallback) const {
  return has(key) ? text(key) : fallback;
}

std::string TableReader::one_of(const std::string& key,
                                const std::vector<std::string>& choices) const {
  std::string value = text(key);
  if (std::find(choices.begin(), choices.end(), value) == choices.end()) {
    throw error(key, fmt::format(R"(`{}` must be "{}")", key, join(choices, R"(" or ")")));
  }
  return value;
}

std::vector<std::string> TableReader::texts(const std::string& key) const {
  const toml::array* array = state_->at(*this, key).as_array();
  if (array == nullptr) return {text(key)};
  std::vector<std::string> values;
  for (const toml::node& element : *array) {
    const auto value = element.value_exact<std::string>();
    if (!value) throw error(key, fmt::format("`{}` must be a list of texts in quotes", key));
    values.push_back(*value);
  }
  return values;
}

double TableReader::number(const std::string& key) const {
  const toml::node& node = state_->at(*this, key);
  const double value = node.is_number() ? node.value_or(-1.0) : -1.0;
  if (!std::isfinite(value) || value < 0) {
    throw error(key, fmt::format("`{}` must be a number, 0 or more{}", key,
                                 node.is_string() ? ", without quotes" : ""));
  }
  return value;
}

std::optional<double> TableReader::optional_number(const std::string& key) const {
  return has(key) ? std::optional(number(key)) : std::nullopt;
}

bool TableReader::flag_or(const std::string& key, bool fallback) const {
  if (!has(key)) return fallback;
  const auto value = state_->at(*this, key).value_exact<bool>();
  if (!value) throw error(key, fmt::format("`{}` must be true or false", key));
  return *value;
}

std::string TableReader::time_text(const std::string& key) const {
  const toml::node& node = state_->at(*this, key);
  std::ostringstream written;
  if (node.is_date_time()) written << node.as_date_time()->get();
  if (node.is_date()) written << node.as_date()->get();
  return written.view().empty() ? text(key) : written.str();
}

TableReader TableReader::table(const std::string& key) const {
  const toml::table* inner = state_->at(*this, key).as_table();
  if (inner == nullptr) throw error(key, fmt::format("`{0}` must be a table: [{0}]", key));
  return state_->child(inner);
}

std::vector<TableReader> TableReader::tables(const std::string& key) const {
  std::vector<TableReader> readers;
  if (!has(key)) return readers;
  const toml::array* array = state_->at(*this, key).as_array();
  if (array == nullptr || !(array->empty() || array->is_array_of_tables())) {
    throw error(key, fmt::format("`{0}` must be a list of tables: [[{0}]]", key));
  }
  for (const toml::node& element : *array) readers.push_back(state_->child(element.as_table()));
  return readers;
}

int TableReader::line(const std::string& key) const {
  const toml::node* node = state_->table->get(key);
  return static_cast<int>((node != nullptr ? node : state_->table)->source().begin.line);
}

CourseError TableReader::error(const std::string& key, const std::string& what) const {
  return CourseError{fmt::format("{}:{}: {}", state_->file.string(), line(key), what)};
}

}  // namespace gpulab::course
