#include "classroom/blackboard.h"

#include <algorithm>
#include <map>
#include <set>

#include "classroom/attempts.h"

namespace gpulab::classroom {
namespace {

struct BlackboardName {
  std::string_view title_and_login;
  AttemptFile part;
};

std::optional<BlackboardName> read_blackboard_name(std::string_view path) {
  constexpr std::size_t kLength = std::string_view("2027-02-03-10-15-00").size();
  if (path.contains('/')) return std::nullopt;
  for (std::size_t at = path.find('_', 1); at != std::string::npos; at = path.find('_', at + 1)) {
    if (at + 1 + kLength >= path.size()) break;
    std::string stamp(path.substr(at + 1, kLength));
    if (std::ranges::count(stamp, '-') != 5) continue;
    stamp[10] = ' ';
    stamp[13] = stamp[16] = ':';
    const std::optional<Moment> time = parse_iso_moment(stamp);
    const std::string_view rest = path.substr(at + 1 + kLength);
    const bool is_receipt = rest == ".txt";
    const std::size_t word = path.rfind('_', at - 1);
    if (!time || word == std::string::npos || !path.substr(0, word).contains('_')) continue;
    if (!is_receipt && (rest.size() < 2 || rest[0] != '_')) continue;
    const UploadFile file{std::string(path),
                          std::string(is_receipt ? "receipt.txt" : rest.substr(1))};
    return BlackboardName{path.substr(0, word),
                          {.attempt = stamp, .time = time, .file = file, .is_receipt = is_receipt}};
  }
  return std::nullopt;
}

struct BlackboardTitle {
  std::string_view text;  // with its final underscore
  bool has_rival = false;
};

// The one that leaves the most logins of the gradebook; then the commonest; then the longest.
BlackboardTitle find_title(const std::set<std::string_view>& names, const Roster& roster) {
  std::map<std::string_view, std::pair<std::size_t, std::size_t>> votes;
  for (const std::string_view name : names) {
    for (std::size_t at = name.find('_'); at != std::string::npos; at = name.find('_', at + 1)) {
      auto& [logins, entries] = votes[name.substr(0, at + 1)];
      logins += roster.find(name.substr(at + 1), Role::login).empty() ? 0 : 1;
      ++entries;
    }
  }
  const auto best = std::ranges::max_element(
      votes, {}, [](const auto& vote) { return std::pair(vote.second, vote.first.size()); });
  if (best == votes.end()) return {};
  const auto is_as_good = [&](const auto& vote) { return vote.second == best->second; };
  return {best->first, best->second.first > 0 && std::ranges::count_if(votes, is_as_good) > 1};
}

}  // namespace

bool is_blackboard_entry(std::string_view entry) { return read_blackboard_name(entry).has_value(); }

std::vector<Upload> take_blackboard_uploads(Paths& paths, const Roster& roster) {
  std::set<std::string_view> names;
  for (const std::string_view path : paths) {
    if (const auto name = read_blackboard_name(path)) names.insert(name->title_and_login);
  }
  const BlackboardTitle title = find_title(names, roster);
  std::vector<AttemptFile> files;
  std::erase_if(paths, [&](std::string_view path) {
    std::optional<BlackboardName> name = read_blackboard_name(path);
    if (!name) return false;
    Student& student = name->part.student;
    if (name->title_and_login.starts_with(title.text) && !title.has_rival) {
      student.work = student.name = student.key = name->title_and_login.substr(title.text.size());
    } else {
      student.work = name->title_and_login;
      student.doubt = "it is unclear where the assignment's title ends and the login starts";
    }
    files.push_back(std::move(name->part));
    return true;
  });
  return uploads_by_attempt(files);
}

}  // namespace gpulab::classroom
