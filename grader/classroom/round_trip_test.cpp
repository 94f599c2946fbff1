// Writes random classes as each system does, and reads them back.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>
#include <random>

#include "classroom/download.h"
#include "classroom/gradescope_package.h"
#include "classroom/matching.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

struct Person {
  int number = 0;  // Canvas's id, and Moodle's participant number
  std::string first;
  std::string last;
  std::string login;
};

struct HandIn {
  std::vector<std::size_t> members;
  std::string group;  // empty if students work alone
  int group_number = 0;
  std::string answer;  // unique in the class
  std::string report;  // the name of a second file
  bool late = false;
  bool is_second_attempt = false;
};

class RandomClass {
 public:
  explicit RandomClass(unsigned seed) : random_(seed) {
    // Small numbers, so that those in names, of groups and of people often meet.
    const int size = 1 + static_cast<int>(random_() % 8);
    for (int i = 0; i < size; ++i) {
      const std::string login =
          pick({"al", "b.o", "c_y", "late_", "x_5_", "anon_", "d-"}) + std::to_string(i) + "z";
      people.push_back({11 + i, pick({"Al", "Zoë", "Jo Ann", "Иван", "Late", "Anon", "李"}),
                        pick({"Ay", "O'Neil", "Li-Wu", "de_la_Rue", "Ünal", "Ay III."}), login});
    }
    const bool in_groups = chance(2);
    for (std::size_t i = 0; i < people.size(); ++i) {
      if (i > 0 && chance(5)) continue;
      if (in_groups && i > 0 && chance(2)) {
        hand_ins.back().members.push_back(i);
        continue;
      }
      const std::string name =
          pick({"Team_", "R&D ", "Amdahl's ", "a/b: ", "Équipe ", "late_", "\"Q\" "});
      hand_ins.push_back({.members = {i},
                          .group = in_groups ? name + std::to_string(hand_ins.size() + 1) : "",
                          .group_number = 18 - static_cast<int>(i),
                          .answer = fmt::format("// the work of {}", i),
                          .report = pick({"report.pdf", "12_13_notes.txt", "x_LATE_12_13_y.txt",
                                          "lab_2027_01_04.pdf", "a_assignsubmission_file_b.txt",
                                          "submission_metadata.yml", "résumé (1).txt"}),
                          .late = chance(3),
                          .is_second_attempt = chance(3)});
    }
    wrapper = pick({"", "lab 5/", "2027/week_1_2_x/"});
  }

  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  const HandIn* hand_in_of(std::size_t person) const {
    const auto found = std::find_if(hand_ins.begin(), hand_ins.end(), [&](const HandIn& one) {
      return std::count(one.members.begin(), one.members.end(), person) > 0;
    });
    return found == hand_ins.end() ? nullptr : &*found;
  }

  std::vector<Person> people;
  std::vector<HandIn> hand_ins;
  std::string wrapper;

 private:
  std::string pick(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  std::mt19937 random_;
};

struct Written {
  FileSet files;
  Table gradebook;
  std::vector<Assignment> assignments;  // for the groups that the download cannot show
  bool tells_lateness = true;
};

Table canvas_export(const RandomClass& the_class) {
  Table table = {{"Student", "ID", "SIS Login ID", "Section"}};
  for (const Person& person : the_class.people) {
    table.push_back(
        {person.last + ", " + person.first, std::to_string(person.number), person.login, "A"});
  }
  return table;
}

void assign_group(const RandomClass& the_class, const HandIn& hand_in, const std::string& work,
                  Written& written) {
  if (hand_in.members.size() == 1) return;
  Assignment& assignment =
      written.assignments.emplace_back(Assignment{.work = work, .where = "a.toml:1"});
  for (const std::size_t member : hand_in.members)
    assignment.students.push_back(the_class.people[member].login);
}

Written write_canvas(RandomClass& the_class) {
  Written written{.gradebook = canvas_export(the_class)};
  int file_id = 9995;
  for (const HandIn& hand_in : the_class.hand_ins) {
    const Person& person = the_class.people[hand_in.members.back()];
    std::string name = to_lower(hand_in.group.empty() ? person.last + person.first : hand_in.group);
    for (const auto& [upper, lower] : {std::pair("И", "и"), {"Ü", "ü"}, {"É", "é"}})
      name = replace_all(name, upper, lower);
    std::erase_if(name, [](unsigned char byte) {
      return byte < 0x80 && std::isalnum(byte) == 0 && byte != '_';
    });
    const auto entry = [&](bool late, const std::string& file) {
      return fmt::format("{}_{}{}_{}_{}", name, late ? "LATE_" : "", person.number, ++file_id,
                         file);
    };
    if (hand_in.is_second_attempt) written.files[entry(false, "a.cu")] = {"// an earlier try"};
    written.files[entry(hand_in.late, hand_in.is_second_attempt ? "a-1.cu" : "a.cu")] = {
        hand_in.answer};
    written.files[entry(hand_in.late, hand_in.report)] = {};
    assign_group(the_class, hand_in, fmt::format("{}_{}", name, person.number), written);
  }
  return written;
}

Written write_moodle(RandomClass& the_class) {
  Written written{.gradebook = {{"Identifier", "Full name", "Status", "Group"}}};
  const bool in_groups = !the_class.hand_ins[0].group.empty();
  const char* joint = the_class.chance(2) ? "/" : the_class.chance(2) ? "_/" : "_";
  for (std::size_t i = 0; i < the_class.people.size(); ++i) {
    const Person& person = the_class.people[i];
    const HandIn* hand_in = the_class.hand_in_of(i);
    const std::string full_name = person.first + " " + person.last;
    written.gradebook.push_back({fmt::format("Participant {}", person.number), full_name,
                                 hand_in == nullptr
                                     ? "No submission - Assignment is overdue by: 2 days"
                                 : hand_in->late ? "Submitted for grading - 3 mins late"
                                                 : "Submitted for grading",
                                 hand_in != nullptr ? hand_in->group
                                 : in_groups        ? "Default group"
                                                    : ""});
    if (hand_in == nullptr) continue;
    std::string name =
        replace_all(in_groups ? replace_all(hand_in->group, "&", "&amp;") : full_name, "_", " ");
    std::erase_if(name, [](char letter) {
      return std::string_view("&\"':/").find(letter) != std::string_view::npos;
    });
    const std::string prefix =
        fmt::format("{}_{}_assignsubmission_file{}", name,
                    in_groups ? hand_in->group_number : person.number, joint);
    written.files[prefix + "a.cu"] = {hand_in->answer};
    written.files[prefix + hand_in->report] = {};
  }
  return written;
}

Written write_gradescope(RandomClass& the_class) {
  Written written{.gradebook = canvas_export(the_class), .tells_lateness = false};
  std::string yaml = "---\n";
  for (const HandIn& hand_in : the_class.hand_ins) {
    const std::string folder = fmt::format("submission_{}", hand_in.group_number);
    yaml += folder + ":\n  :submitters:\n";
    for (const std::size_t member : hand_in.members) {
      const Person& person = the_class.people[member];
      yaml += fmt::format("  - :name: {}\n    :email: {}\n", person.last, person.login);
    }
    if (hand_in.is_second_attempt) yaml += "  :history:\n  - :submitters:\n    - :email: al0z\n";
    if (the_class.chance(2)) yaml += "  :results:\n    output: |+\n      :submitters:\n\n...\n";
    written.files[folder + "/a.cu"] = {hand_in.answer};
    written.files[folder + "/" + hand_in.report] = {};
  }
  written.files["submission_metadata.yml"] = {yaml};
  return written;
}

Written write_folders(RandomClass& the_class) {
  Written written{.gradebook = canvas_export(the_class), .tells_lateness = false};
  for (const HandIn& hand_in : the_class.hand_ins) {
    const Person& person = the_class.people[hand_in.members[0]];
    const std::string id = the_class.chance(4) ? std::to_string(person.number) : person.login;
    const std::string stem = id + (the_class.chance(2) ? "_2027_11_12" : "");
    if (hand_in.is_second_attempt) {
      written.files[id + "_2027_10_30.cu"] = {"// an earlier try"};
      written.assignments.push_back({.work = id + "_2027_10_30"});
    }
    if (the_class.chance(2)) {
      written.files[stem + ".cu"] = {hand_in.answer};
    } else {
      written.files[stem + "/a.cu"] = {hand_in.answer};
      written.files[stem + "/" + hand_in.report] = {};
    }
    assign_group(the_class, hand_in, stem, written);
  }
  return written;
}

// The text of the student's .cu files.
std::string code_of(const Student& student, const Store& store) {
  std::string code;
  if (student.files.empty()) return code;
  for (const std::filesystem::path& name : list_files(store.files(student.files))) {
    if (name.extension() == ".cu") code += read_file(store.files(student.files) / name);
  }
  return code;
}

void expect_round_trips(Written (*write)(RandomClass&)) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    RandomClass the_class(seed);
    const Written written = write(the_class);
    const TempFolder folder;
    FileSet wrapped;
    add_under(wrapped, the_class.wrapper, written.files);
    write_scratch_file(folder / "download.zip", zip_files(wrapped));
    std::string trace = fmt::format("seed {}\n", seed);
    for (const auto& [path, file] : wrapped) trace += path + "\n";
    SCOPED_TRACE(trace + write_csv(written.gradebook));

    const Sheet sheet = parse_sheet(write_csv(written.gradebook));
    const Roster roster(sheet);
    const Store store(folder / "out");
    write_scratch_file(folder / "lab/a.cu", "");
    const Download download = read_download(
        folder / "download.zip", {.folder = folder / "lab", .file = "a.cu"}, roster, store);
    const std::vector<Student> students = match_rows(
        download.platform, follow_assignments(download.students, written.assignments), roster);

    ASSERT_EQ(students.size(), the_class.people.size());
    for (const Student& student : students) {
      ASSERT_TRUE(student.row) << student.work << ": " << student.doubt;
      const HandIn* hand_in = the_class.hand_in_of(student.row.value_or(0));
      ASSERT_EQ(code_of(student, store), hand_in != nullptr ? hand_in->answer : "");
      ASSERT_EQ(student.late, written.tells_lateness && hand_in != nullptr && hand_in->late);
    }
  }
}

TEST(RoundTrip, ThroughCanvas) { expect_round_trips(write_canvas); }
TEST(RoundTrip, ThroughMoodle) { expect_round_trips(write_moodle); }
TEST(RoundTrip, ThroughGradescope) { expect_round_trips(write_gradescope); }
TEST(RoundTrip, ThroughFoldersAndFiles) { expect_round_trips(write_folders); }

}  // namespace
}  // namespace gpulab::classroom
