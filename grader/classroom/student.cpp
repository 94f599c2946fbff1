#include "classroom/student.h"

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cwctype>
#include <filesystem>
#include <map>

#include "support/hash.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr std::size_t kLongestId = 80;

bool suits_file_name(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '@' || letter == '.' || letter == '_' ||
         letter == '-';
}

// A changed name gets a hash of the original, so that it stays distinct and stable between runs.
std::string file_safe(const std::string& text) {
  std::string safe = text.substr(0, kLongestId);
  std::ranges::replace_if(safe, [](char letter) { return !suits_file_name(letter); }, '_');
  if (safe.empty() || std::isalnum(static_cast<unsigned char>(safe[0])) == 0) safe.insert(0, "_");
  return safe == text ? safe : safe + "-" + hash_hex(text).substr(0, 6);
}

// "4,711", "4.711" and "4 711" are 4711, and so is "4711.00".
std::string without_number_format(const std::string& key) {
  std::string digits = key;
  for (const std::string_view zeros : {".0", ",0", ".00", ",00"}) {
    if (key.ends_with(zeros)) digits.resize(key.size() - zeros.size());
  }
  for (std::size_t end = digits.size(); end > 4; end -= 4) {
    if (std::string_view(",. ").find(digits[end - 4]) == std::string_view::npos) break;
    digits.erase(end - 4, 1);
  }
  return is_number(digits) ? digits : key;
}

}  // namespace

void assign_ids(std::vector<Student>& students) {
  std::map<std::string, int> uses;  // in lower case, as some file systems compare names
  for (const bool has_row : {true, false}) {
    for (Student& student : students) {
      if (student.row.has_value() != has_row) continue;
      const std::string& own = student.key.empty() ? student.email : student.key;
      student.id = file_safe(own);
      if (!has_row && (own.empty() || uses.contains(to_lower(student.id)))) {
        student.id = file_safe(student.work);
      }
      const int use = ++uses[to_lower(student.id)];
      if (use > 1) student.id += "+" + std::to_string(use);
    }
  }
}

std::string normal_key(std::string_view key) {
  std::string text = to_lower(trim(replace_all(key, "\u00a0", " ")));
  if (text.starts_with('\'')) text.erase(0, 1);
  text = without_number_format(text);
  if (is_number(text)) text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
  return text;
}

std::u32string letters_of(std::string_view name) {
  static const locale_t unicode = [] {
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return utf8 != nullptr ? utf8 : newlocale(LC_CTYPE_MASK, "C", nullptr);
  }();
  std::u32string letters;
  for (const char32_t letter : std::filesystem::path(to_valid_utf8(name)).u32string()) {
    if (iswalnum_l(letter, unicode) != 0)
      letters += static_cast<char32_t>(towlower_l(letter, unicode));
  }
  std::sort(letters.begin(), letters.end());
  return letters;
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

}  // namespace gpulab::classroom
