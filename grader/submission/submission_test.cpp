#include "submission/submission.h"

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>

#include <random>

#include "submission/archive.h"
#include "submission/plain_program.h"
#include "submission/source_text.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::submission {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using Contents = std::vector<std::pair<std::string, std::string>>;

const std::string kAnswer =
    "#include \"add.h\"\n__global__ void kernel() {}\nvoid add(int n) { kernel<<<1, n>>>(); }\n";
const std::string kOtherAnswer = kAnswer + "// another try\n";
const std::string kSkeleton = "__global__ void kernel() {}\nvoid add(int n) { /* to do */ }\n";
const Source kHeader{"add.h", "void add(int n);\n", "labs/00-add/add.h"};

std::string zip_of(const Contents& files) {
  std::string bytes(1 << 20, '\0');
  std::size_t used = 0;
  archive* zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_set_bytes_in_last_block(zip, 1);
  archive_write_open_memory(zip, bytes.data(), bytes.size(), &used);
  for (const auto& [name, text] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, static_cast<la_int64_t>(text.size()));
    archive_write_header(zip, entry);
    archive_write_data(zip, text.data(), text.size());
    archive_entry_free(entry);
  }
  archive_write_free(zip);
  return bytes.substr(0, used);
}

std::string as_utf16(std::string_view text) {
  std::string wide;
  for (const char c : text) wide.append({c, '\0'});
  return wide;
}

class Load : public testing::Test {
 protected:
  Submission from_file(const std::string& name, const std::string& bytes) {
    write_scratch_file(temp_ / name, bytes);
    return load({temp_ / name}, expected_);
  }

  Submission from_zip(const Contents& files) { return from_file("hand-in.zip", zip_of(files)); }

  std::string refusal_of(const std::string& name, const std::string& bytes) {
    try {
      from_file(name, bytes);
    } catch (const Refusal& refusal) {
      return refusal.what();
    }
    return "accepted";
  }

  std::string refusal_of(const Contents& files) { return refusal_of("hand-in.zip", zip_of(files)); }

  static std::string text_of(const Submission& submission, const std::string& name) {
    for (const Source& source : submission.sources) {
      if (source.name == name) return source.text;
    }
    return "absent";
  }

  static std::string answer_of(const Submission& submission) {
    return text_of(submission, submission.units.at(0));
  }

  TempFolder temp_;
  Expected expected_{"add.cu", {"add"}, {kHeader}, {}, kSkeleton, "00-add"};
};

TEST_F(Load, TakesOneFileOfAnyName) {
  for (const char* name :
       {"add.cu", "Add (1).CU", "add.cu.txt", "answer", "a\"b\\\n.cpp", "résumé.cu"}) {
    const Submission submission = from_file(name, kAnswer);

    EXPECT_EQ(answer_of(submission), kAnswer) << name;
    EXPECT_EQ(submission.units[0].find_first_of("\"\\\n/"), std::string::npos) << name;
    EXPECT_EQ(text_of(submission, "add.h"), kHeader.text) << name;
  }
}

TEST_F(Load, TakesNoLoneNoteOrHeaderForAnAnswer) {
  EXPECT_THAT(refusal_of("link.txt", "It is in my repository.\n"), HasSubstr("no source file"));
  EXPECT_THAT(refusal_of("add.h", kHeader.text), HasSubstr("no source file"));
  EXPECT_EQ(refusal_of("misspelt.txt", replace_all(kAnswer, "void add", "void ad")), "accepted");
}

TEST_F(Load, UndoesWhatEditorsAdd) {
  for (const char* line_end : {"\r\n", "\r", "\r\r\n"}) {
    EXPECT_EQ(answer_of(from_file("add.cu", "\xEF\xBB\xBF" + replace_all(kAnswer, "\n", line_end))),
              kAnswer);
  }
}

TEST_F(Load, BlanksANotebooksFirstLineAndKeepsTheNumbering) {
  EXPECT_EQ(answer_of(from_file("add.cu", "%%writefile add.cu\n" + kAnswer)), "\n" + kAnswer);
}

TEST_F(Load, ReadsUtf16InEitherOrderWithOrWithoutItsMark) {
  const std::string little = as_utf16(replace_all(kAnswer, "\n", "\r\n"));
  const std::string big = '\0' + little.substr(0, little.size() - 1);
  for (const std::string& bytes : {little, big, "\xFF\xFE" + little, "\xFE\xFF" + big}) {
    EXPECT_EQ(answer_of(from_file("add.cu", bytes)), kAnswer);
  }
}

// A cell's source is a list of lines.
std::string notebook_of(const std::vector<std::string>& cells) {
  std::string json = R"({"cells": [{"cell_type": "markdown", "source": "%%writefile add.cu"})";
  for (const std::string& cell : cells) {
    const std::string lines = replace_all(replace_all(cell, "\"", "\\\""), "\n", R"(\n", ")");
    json += R"(, {"cell_type": "code", "source": [")" + lines + "\"]}";
  }
  return json + "]}";
}

TEST_F(Load, TakesTheFilesThatANotebooksCellsWrite) {
  const std::string head = "#include \"part.h\"\n";
  const Submission loaded =
      from_file("lab.ipynb", notebook_of({"!nvcc add.cu", "%%writefile /content/part.h\n// old\n",
                                          "%%writefile /content/add.cu\n" + head,
                                          "%%writefile -a /content/add.cu\n" + kAnswer,
                                          "%%writefile /content/part.h\n// new\n"}));
  EXPECT_EQ(answer_of(loaded), "\n" + head + "\n" + kAnswer);
  EXPECT_THAT(loaded.sources, testing::Contains(testing::Field(&Source::text, "\n// new\n")));
  EXPECT_EQ(answer_of(from_file("lab.ipynb", notebook_of({"%%cuda\n" + kAnswer}))), "\n" + kAnswer);
}

TEST_F(Load, ChoosesAFileOverANotebookAndNeitherOfTwoCells) {
  const std::string cell = "%%writefile add.cu\n";
  EXPECT_EQ(
      answer_of(from_zip({{"add.cu", kAnswer}, {"a.ipynb", notebook_of({cell + kOtherAnswer})}})),
      kAnswer);
  EXPECT_THAT(refusal_of("a.ipynb", notebook_of({cell + kAnswer, cell + kOtherAnswer})),
              testing::AllOf(HasSubstr("(cell 2)"), HasSubstr("(cell 3)")));
}

TEST_F(Load, CopiesAProgramForNvccOnlyIfNvccCannotReadIt) {
  const std::string program = "#include \"part.h\"\nint main() {}\n";
  const std::vector inputs = {temp_ / "main.cu", temp_ / "more.o"};
  write_scratch_file(inputs[0], program);
  write_scratch_file(inputs[1], "\177ELF");
  write_scratch_file(temp_ / "part.h", "// mine\n");
  EXPECT_EQ(plain_program(inputs).files, inputs);

  write_scratch_file(temp_ / "part.h", as_utf16("// mine\n"));
  const PlainProgram decoded = plain_program(inputs);
  EXPECT_EQ(read_file(decoded.files.at(0).parent_path() / "part.h"), "// mine\n");
  EXPECT_EQ(decoded.origins.at(decoded.files[0]), inputs[0]);
  EXPECT_EQ(decoded.files.at(1), inputs[1]);

  write_scratch_file(temp_ / "a.ipynb",
                     notebook_of({"%%writefile part.h\n", "%%writefile b.cu\n" + program}));
  const PlainProgram cells = plain_program({temp_ / "a.ipynb"});
  EXPECT_EQ(read_file(cells.files.at(0)), "\n" + program);
  EXPECT_THAT(cells.origins.at(cells.files[0]), testing::EndsWith("a.ipynb (cell 3)"));
}

TEST_F(Load, AShiftJisCommentDoesNotSwallowTheNextLine) {
  EXPECT_EQ(answer_of(from_file("add.cu", "// \x95\x5C\n" + kAnswer)), "// \uFFFD \n" + kAnswer);
}

TEST_F(Load, LooksThroughWrappingFoldersAndLitter) {
  const Submission submission = from_zip({{"__MACOSX/me/lab/._add.cu", kOtherAnswer},
                                          {"me/lab/.ipynb_checkpoints/add.cu", kOtherAnswer},
                                          {"me/lab/add.cu~", kOtherAnswer},
                                          {"me/README.md", kOtherAnswer},
                                          {"me/report.pdf", "%PDF-1.7"},
                                          {"me\\lab\\add.cu", kAnswer}});

  EXPECT_THAT(submission.units, ElementsAre("add.cu"));
  EXPECT_EQ(answer_of(submission), kAnswer);
  EXPECT_THAT(submission.sources[0].origin, testing::EndsWith("hand-in.zip/me/lab/add.cu"));
}

TEST_F(Load, OpensAnArchiveInsideAFolderOrAnother) {
  write_file(temp_ / "upload/outer.zip", zip_of({{"inner.zip", zip_of({{"add.cu", kAnswer}})}}));

  EXPECT_EQ(answer_of(load({temp_ / "upload/"}, expected_)), kAnswer);
}

TEST_F(Load, PicksItsLabOutOfAWholeRepository) {
  EXPECT_EQ(
      answer_of(from_zip({{"labs/00-add/add.cu", kAnswer}, {"labs/01-more/add.cu", kOtherAnswer}})),
      kAnswer);
}

TEST_F(Load, SuppliesTheLabsOtherHeadersThatAreIncludedAndMissing) {
  expected_.lab_folder = temp_ / "lab";
  write_file(temp_ / "lab/util/grid.cuh", "#include \"sizes.h\"\n");
  for (const char* name :
       {"lab/util/sizes.h", "lab/mine.h", "lab/unused.h", "lab/try.cu", "up.h"}) {
    write_file(temp_ / name, "// the lab's\n");
  }
  std::string answer = kAnswer;
  for (const std::string name : {"util/grid.cuh", "mine.h", "try.cu", "../up.h"}) {
    answer += "#include \"" + name + "\"\n";
  }

  const Submission submission = from_zip({{"add.cu", answer}, {"mine.h", "// edited\n"}});

  std::vector<std::string> names;
  for (const Source& source : submission.sources) names.push_back(source.name);
  EXPECT_THAT(names, ElementsAre("add.cu", "add.h", "mine.h", "util/grid.cuh", "util/sizes.h"));
  EXPECT_EQ(text_of(submission, "mine.h"), "// edited\n");
}

TEST_F(Load, TakesNothingFromTheRestOfAHandout) {
  const std::string answer = "void add(float* a) { helper(); }\n";
  EXPECT_EQ(answer_of(from_zip({{"me/labs/00-add/add.cu", answer},
                                {"me/labs/00-add/lab.toml", "format = 1"},
                                {"me/common/a.cpp", "void helper() { one(); }"},
                                {"me/grader/b.cpp", "void helper() { two(); }"}})),
            answer);
}

TEST_F(Load, NeitherTheSkeletonNorACopyIsASecondAnswer) {
  EXPECT_EQ(
      answer_of(from_zip({{"add.cu", kSkeleton}, {"mine.cu", kAnswer}, {"copy/mine.cu", kAnswer}})),
      kAnswer);
}

TEST_F(Load, ADefinitionThatIsTurnedOffIsNoSecondAnswer) {
  const Submission submission =
      from_zip({{"add.cu", kAnswer},
                {"old.cu", "/*" + kOtherAnswer + "*/\n#if 0\n" + kOtherAnswer + "#endif\n"},
                {"main.cu", "void add(int n);\nint main() { add(1); }"}});

  EXPECT_THAT(submission.units, ElementsAre("add.cu"));
  EXPECT_THAT(submission.notes, ElementsAre(HasSubstr("main.cu"), HasSubstr("old.cu")));
}

TEST_F(Load, CompilesTheFilesThatTheAnswerUses) {
  EXPECT_THAT(
      from_zip({{"add.cu", "extern int size;\nvoid launch();\nvoid add(int) { launch(); }"},
                {"launch.cu", "__global__ void add() {}\nvoid launch() { add<<<1, 1>>>(); }"},
                {"size.cpp", "int size = 3;"}})
          .units,
      testing::UnorderedElementsAre("add.cu", "launch.cu", "size.cpp"));
}

TEST_F(Load, DoesNotCompileAnIncludedFileByItself) {
  const Submission submission =
      from_zip({{"add.cu", "#include \"kernel.cu\"\nvoid add(int) { k<<<1, 1>>>(); }"},
                {"kernel.cu", "__global__ void k() {}"}});

  EXPECT_THAT(submission.units, ElementsAre("add.cu"));
  EXPECT_EQ(text_of(submission, "kernel.cu"), "__global__ void k() {}");
}

TEST_F(Load, CompilesTheFileThatIncludesTheEntryPoint) {
  EXPECT_THAT(
      from_zip({{"all.cu", "#define N 1\n#include \"body.cuh\""}, {"body.cuh", kAnswer}}).units,
      ElementsAre("all.cu"));
}

TEST_F(Load, FindsHeadersThatTheUploadMoved) {
  const Submission submission = from_zip(
      {{"add.cu", "#include \"../include/Tile.h\"\n#include \"../lab/add.h\"\nvoid add(int) {}"},
       {"tile.h", ""}});

  EXPECT_EQ(answer_of(submission), "#include \"tile.h\"\n#include \"add.h\"\nvoid add(int) {}");
}

TEST_F(Load, SetsAnEditedHeaderAside) {
  const Submission submission = from_zip({{"add.cu", kAnswer}, {"add.h", "#error edited"}});

  EXPECT_EQ(text_of(submission, "add.h"), kHeader.text);
  EXPECT_THAT(submission.edited_headers, ElementsAre(Field(&Source::text, "#error edited")));
}

TEST_F(Load, TakesANeighbouringFileOnlyWhenAsked) {
  write_file(temp_ / "me/tile.h", "mine");
  write_file(temp_ / "solution.h", "theirs");
  const std::string answer = "#include \"tile.h\"\n#include \"../solution.h\"\n" + kAnswer;

  EXPECT_EQ(from_file("me/add.cu", answer).sources.size(), 2U);
  expected_.with_neighbours = true;
  EXPECT_THAT(from_file("me/add.cu", answer).sources,
              ElementsAre(Field(&Source::name, "add.cu"), kHeader, Field(&Source::text, "mine")));
}

TEST_F(Load, DoesNotFollowALinkInAFolder) {
  write_file(temp_ / "solution.cu", kAnswer);
  make_folders(temp_ / "upload");
  create_symlink(temp_ / "solution.cu", temp_ / "upload/add.cu");

  EXPECT_THROW(load({temp_ / "upload"}, expected_), Refusal);
}

TEST_F(Load, LeavesAMisnamedEntryPointToTheCompiler) {
  EXPECT_THAT(from_zip({{"mine.cu", "void Add(int) {}"}}).units, ElementsAre("mine.cu"));
}

TEST_F(Load, NamesWhyAFileIsNoSource) {
  EXPECT_THAT(refusal_of("add.cu", "%PDF-1.4\n"), HasSubstr("add.cu is a PDF"));
  EXPECT_THAT(refusal_of("add.cu", " \n"), HasSubstr("add.cu is empty"));
  EXPECT_THAT(refusal_of("add.cu", as_utf16(kAnswer) + "?"), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of("add.docx", zip_of({{"word/document.xml", ""}})), HasSubstr("Word"));
  EXPECT_THAT(refusal_of("a.ipynb", R"({"cells": [{"cell_type": "code"}]})"),
              HasSubstr("notebook"));
  EXPECT_THAT(refusal_of("add.cu", kAnswer + std::string(kMaxSourceBytes, ' ')),
              HasSubstr("limit of 2 MB"));
  EXPECT_THAT(refusal_of({{"report.pdf", "%PDF-1.4"}}), HasSubstr("report.pdf is a PDF"));
}

TEST_F(Load, AnUnreadableAnswerDoesNotLoseToTheSkeleton) {
  EXPECT_THAT(refusal_of({{"add.cu", kSkeleton}, {"mine.cu", "{\\rtf1 " + kAnswer}}),
              HasSubstr("mine.cu is rich text"));
}

TEST_F(Load, NamesBothOfTwoAnswers) {
  EXPECT_THAT(
      refusal_of({{"add.cu", kAnswer}, {"final.cu", kOtherAnswer}}),
      AllOf(HasSubstr("more than one candidate"), HasSubstr("add.cu"), HasSubstr("final.cu")));
  EXPECT_THAT(refusal_of({{"add.cu", kAnswer}, {"add.cu", kOtherAnswer}}),
              HasSubstr("more than one"));
}

TEST_F(Load, RefusesAPathThatEscapes) {
  for (const char* path : {"../add.cu", "/tmp/add.cu", "a/../../add.cu", "..\\add.cu"}) {
    EXPECT_THAT(refusal_of({{"add.cu", kAnswer}, {path, ""}}), HasSubstr("leads outside")) << path;
  }
}

TEST_F(Load, RefusesArchivesNestedTooDeep) {
  std::string zip = zip_of({{"add.cu", kAnswer}});
  for (int i = 0; i < 3; ++i) zip = zip_of({{"again.zip", zip}});

  EXPECT_THAT(refusal_of("deep.zip", zip), HasSubstr("limit of 3 archives"));
}

TEST_F(Load, KeepsAHostileNameOutOfItsMessage) {
  EXPECT_THAT(refusal_of("\x1b[2J.cu", ""), HasSubstr("\\x1b[2J.cu is empty"));
}

TEST_F(Load, AMissingInputIsOurFailure) {
  EXPECT_THROW(load({temp_ / "absent.cu"}, expected_), Failure);
}

TEST_F(Load, ADamagedZipIsRefusedOrGivesTheAnswerWhole) {
  const std::string zip = zip_of({{"lab/add.cu", kAnswer}});
  std::mt19937 random(4);
  for (int i = 0; i < 500; ++i) {
    std::string damaged = zip.substr(0, i % 4 == 0 ? random() % zip.size() + 1 : zip.size());
    damaged[random() % damaged.size()] = static_cast<char>(random());
    if (refusal_of("damaged.zip", damaged) != "accepted") continue;
    ASSERT_EQ(answer_of(from_file("damaged.zip", damaged)), kAnswer) << i;
  }
}

TEST(Archive, RefusesPastEachLimit) {
  const std::string zip = zip_of({{"a/b/c", std::string(5000, ' ')}, {"d", ""}});
  const auto visit = [&](const ArchiveLimits& limits) {
    visit_archive_bytes("a.zip", zip, [](const Entry&) {}, limits);
  };

  EXPECT_NO_THROW(visit({}));
  EXPECT_THROW(visit({.packed_bytes = 10}), Refusal);
  EXPECT_THROW(visit({.unpacked_bytes = 4000}), Refusal);
  EXPECT_THROW(visit({.entries = 1}), Refusal);
  EXPECT_THROW(visit({.folder_depth = 2}), Refusal);
}

}  // namespace
}  // namespace gpulab::submission
