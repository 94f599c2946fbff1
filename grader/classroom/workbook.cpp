#include "classroom/workbook.h"

#include <fmt/core.h>
#include <libxml/xmlreader.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "classroom/moment.h"
#include "submission/archive.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr submission::ArchiveLimits kWorkbookLimits{.unpacked_bytes = 256 << 20};
constexpr std::size_t kMostWorkbookText = 256 << 20;

Failure damaged_workbook() { return Failure{"the workbook is damaged; save it again, or as CSV"}; }

std::string_view xml_view(const xmlChar* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::string xml_text(const xmlNode* first) {
  std::string text;
  for (const xmlNode* node = first; node != nullptr; node = node->next) {
    if (xmlNodeIsText(node) != 0 || node->type == XML_CDATA_SECTION_NODE)
      text += xml_view(node->content);
  }
  return text;
}

// Names are compared without their namespace, of which the standard has two sets.
std::string xml_attribute(const xmlNode& node, std::string_view name) {
  for (const xmlAttr* at = node.properties; at != nullptr; at = at->next) {
    if (xml_view(at->name) == name) return xml_text(at->children);
  }
  return "";
}

std::vector<const xmlNode*> xml_children(const xmlNode& node, std::string_view name) {
  std::vector<const xmlNode*> found;
  for (const xmlNode* child = node.children; child != nullptr; child = child->next) {
    if (child->type == XML_ELEMENT_NODE && xml_view(child->name) == name) found.push_back(child);
  }
  return found;
}

// Only the element being visited is in memory as a tree.
void for_each_element(std::string_view xml, std::string_view name,
                      const std::function<void(const xmlNode&)>& visit) {
  if (xml.empty()) return;
  const std::unique_ptr<xmlTextReader, decltype(&xmlFreeTextReader)> reader(
      xmlReaderForMemory(xml.data(), static_cast<int>(xml.size()), nullptr, nullptr,
                         XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING),
      xmlFreeTextReader);
  int status = 0;
  while ((status = xmlTextReaderRead(reader.get())) == 1) {
    if (xmlTextReaderNodeType(reader.get()) != XML_READER_TYPE_ELEMENT) continue;
    if (xml_view(xmlTextReaderConstLocalName(reader.get())) != name) continue;
    const xmlNode* node = xmlTextReaderExpand(reader.get());
    if (node == nullptr) throw damaged_workbook();
    visit(*node);
  }
  if (status != 0) throw damaged_workbook();
}

// Plain, or in runs of different fonts. A carriage return is stored as "_x000D_".
std::string rich_text(const xmlNode& node) {
  std::string text;
  for (const xmlNode* part : xml_children(node, "t")) text += xml_text(part->children);
  for (const xmlNode* run : xml_children(node, "r")) text += rich_text(*run);
  return replace_all(text, "_x000D_", "\r");
}

template <typename Number>
Number stored_number(std::string_view text) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end()) throw damaged_workbook();
  return value;
}

// "AB7" is in column 27, counted from 0.
std::size_t column_of_reference(std::string_view reference) {
  const std::string_view letters = reference.substr(0, reference.find_first_of("0123456789"));
  std::size_t column = 0;
  for (const char letter : letters) {
    if (letter < 'A' || letter > 'Z') throw damaged_workbook();
    column = 26 * column + (letter - 'A' + 1);
  }
  if (letters.empty() || letters.size() > 3) throw damaged_workbook();
  return column - 1;
}

// A format's code without its literal text and colours: `[Red]0 "days"` is `0 `.
std::string format_fields(std::string_view code) {
  std::string fields;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at] == '"' || code[at] == '[') {
      at = std::min(code.find(code[at] == '[' ? ']' : '"', at + 1), code.size());
    } else if (std::string_view("\\_*").contains(code[at])) {
      ++at;
    } else {
      fields += code[at];
    }
  }
  return to_lower(fields);
}

// Of the formats that have only a number, those that change what a cell means.
std::string built_in_format(int id) {
  if (id == 9 || id == 10) return "%";
  if (id >= 18 && id <= 22) return "h";
  const bool is_date = (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) ||
                       (id >= 50 && id <= 58);
  return is_date ? "d" : "";
}

class WorkbookReader {
 public:
  explicit WorkbookReader(std::string_view bytes) {
    const auto keep = [&](const submission::Entry& entry) {
      if (!entry.path.starts_with("xl/") || entry.path.starts_with("xl/media/")) return;
      parts_[entry.path] = entry.read(kWorkbookLimits.unpacked_bytes);
    };
    try {
      submission::visit_archive_bytes("it", bytes, keep, kWorkbookLimits);
    } catch (const Refusal& refusal) {
      throw Failure(refusal.what());
    }
    if (!parts_.contains("xl/workbook.xml")) throw Failure("save it as .xlsx or CSV");
    for_each_element(parts_["xl/workbook.xml"], "workbookPr", [&](const xmlNode& node) {
      counts_from_1904_ |= is_among(xml_attribute(node, "date1904"), {"1", "true"});
    });
    for_each_element(parts_["xl/_rels/workbook.xml.rels"], "Relationship",
                     [&](const xmlNode& node) { follow(node); });
  }

  std::vector<Worksheet> sheets() {
    std::vector<Worksheet> sheets;
    for_each_element(parts_["xl/workbook.xml"], "sheet", [&](const xmlNode& node) {
      if (!is_among(xml_attribute(node, "state"), {"", "visible"})) return;
      Worksheet& sheet = sheets.emplace_back(xml_attribute(node, "name"));
      for_each_element(parts_[paths_[xml_attribute(node, "id")]], "row", [&](const xmlNode& row) {
        if (Row cells = read_row(row); !cells.empty()) sheet.rows.push_back(std::move(cells));
      });
    });
    return sheets;
  }

 private:
  void follow(const xmlNode& relationship) {
    const std::string path = (std::filesystem::path("/xl") / xml_attribute(relationship, "Target"))
                                 .lexically_normal()
                                 .relative_path();
    paths_[xml_attribute(relationship, "Id")] = path;
    const std::string type = xml_attribute(relationship, "Type");
    if (type.ends_with("/styles")) read_styles(parts_[path]);
    if (!type.ends_with("/sharedStrings")) return;
    for_each_element(parts_[path], "si",
                     [&](const xmlNode& node) { strings_.push_back(rich_text(node)); });
  }

  void read_styles(std::string_view xml) {
    std::map<std::string, std::string> codes;
    for_each_element(xml, "numFmts", [&](const xmlNode& list) {
      for (const xmlNode* format : xml_children(list, "numFmt")) {
        codes[xml_attribute(*format, "numFmtId")] =
            format_fields(xml_attribute(*format, "formatCode"));
      }
    });
    for_each_element(xml, "cellXfs", [&](const xmlNode& list) {
      for (const xmlNode* style : xml_children(list, "xf")) {
        const std::string id = xml_attribute(*style, "numFmtId");
        formats_.push_back(
            codes.contains(id) || id.empty() ? codes[id] : built_in_format(stored_number<int>(id)));
      }
    });
  }

  Row read_row(const xmlNode& node) {
    Row row;
    std::size_t column = 0;
    for (const xmlNode* cell : xml_children(node, "c")) {
      const std::string reference = xml_attribute(*cell, "r");
      if (!reference.empty()) column = column_of_reference(reference);
      if (std::string text = read_cell(*cell); !text.empty()) {
        const std::size_t width = std::max(row.size(), column + 1);
        bytes_ += text.size() + (width - row.size()) * sizeof(std::string);
        if (bytes_ > kMostWorkbookText) {
          throw Failure("its cells come to over " + describe_bytes(kMostWorkbookText));
        }
        row.resize(width);
        row[column] = std::move(text);
      }
      ++column;
    }
    return row;
  }

  std::string read_cell(const xmlNode& cell) const {
    if (const auto own = xml_children(cell, "is"); !own.empty()) return rich_text(*own[0]);
    const std::string type = xml_attribute(cell, "t");
    const auto values = xml_children(cell, "v");
    std::string value = values.empty() ? "" : xml_text(values[0]->children);
    if (value.empty() && type != "str" && !xml_children(cell, "f").empty()) {
      throw Failure(
          fmt::format("the formula in {} has no saved value; open the file in a "
                      "spreadsheet and save it",
                      printable_line(xml_attribute(cell, "r"))));
    }
    if (value.empty()) return "";
    if (type == "b") return value == "1" ? "TRUE" : "FALSE";
    if (type == "s") {
      const auto index = stored_number<std::size_t>(value);
      if (index >= strings_.size()) throw damaged_workbook();
      return strings_[index];
    }
    if (!is_among(type, {"", "n"})) return value;
    const std::string style = xml_attribute(cell, "s");
    const std::size_t index = style.empty() ? 0 : stored_number<std::size_t>(style);
    return show_number(stored_number<double>(value),
                       index < formats_.size() ? formats_[index] : "");
  }

  std::string show_number(double value, const std::string& format) const {
    if (format.contains('%')) return fmt::format("{:.15g}%", 100 * value);
    if (format.find_first_of("ydh") != std::string::npos && std::abs(value) < 1e6) {
      const double days = value - (counts_from_1904_ ? 24107 : 25569);  // since 1970
      const std::int64_t seconds = std::llround(days * 86400);
      return clock_text(seconds, format.contains('h') || seconds % 86400 != 0 ? "%F %T" : "%F");
    }
    std::string text = fmt::format("{:.15g}", value);
    // Ids keep their leading zeros by such a format.
    if (format.find_first_not_of('0') == std::string::npos && value >= 0 && !text.contains('.')) {
      text.insert(0, std::max(format.size(), text.size()) - text.size(), '0');
    }
    return decimal_readings(text).size() > 1 ? text + "0" : text;  // 1.250 is no thousand
  }

  std::map<std::string, std::string> parts_;
  std::map<std::string, std::string> paths_;  // by relationship
  std::vector<std::string> strings_;
  std::vector<std::string> formats_;  // by style
  bool counts_from_1904_ = false;
  std::size_t bytes_ = 0;
};

}  // namespace

std::vector<Worksheet> read_workbook(std::string_view bytes) {
  return WorkbookReader(bytes).sheets();
}

}  // namespace gpulab::classroom
