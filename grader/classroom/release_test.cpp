#include "classroom/release.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "support/files.h"

namespace gpulab::classroom {
namespace {

class Rerelease : public testing::Test {
 protected:
  void SetUp() override { release_into(folder_.path(), {{"labs/a.cu", {"first"}}}); }

  Release release(const std::string& text) {
    return release_into(folder_.path(), {{"labs/a.cu", {text}}});
  }
  std::string text_of(const std::string& name) { return read_file(folder_ / name); }

  TempFolder folder_;
};

TEST_F(Rerelease, UpdatesAFileThatNobodyEdited) {
  EXPECT_THAT(release("second").kept, testing::IsEmpty());
  EXPECT_EQ(text_of("labs/a.cu"), "second");
}

TEST_F(Rerelease, KeepsAnEditAndPutsTheNewVersionBesideIt) {
  write_file(folder_ / "labs/a.cu", "mine");
  EXPECT_THAT(release("second").kept, testing::ElementsAre("labs/a.cu"));
  write_file(folder_ / "labs/a.cu.new", "mine too");
  release("third");
  EXPECT_EQ(text_of("labs/a.cu"), "mine");
  EXPECT_EQ(text_of("labs/a.cu.new"), "mine too");
  EXPECT_EQ(text_of("labs/a.cu.new.new"), "third");
}

TEST_F(Rerelease, WritesNothingBesideAnEditWhenOursIsUnchanged) {
  write_file(folder_ / "labs/a.cu", "mine");
  EXPECT_EQ(release("first").written, 0);
}

TEST_F(Rerelease, KeepsEveryFileWhenTheManifestIsGone) {
  std::filesystem::remove(folder_ / ".handout");
  release("second");
  EXPECT_EQ(text_of("labs/a.cu"), "first");
}

TEST_F(Rerelease, RemovesAWithdrawnFileOnlyIfNobodyEditedIt) {
  release_into(folder_.path(), {{"labs/a.cu", {"first"}}, {"b", {"b"}}});
  write_file(folder_ / "labs/a.cu", "mine");
  release_into(folder_.path(), {});
  EXPECT_THAT(list_files(folder_.path()), testing::ElementsAre(".handout", "labs/a.cu"));
}

TEST_F(Rerelease, FollowsNoLinkOutOfTheFolder) {
  const TempFolder elsewhere;
  remove_tree(folder_ / "labs");
  std::filesystem::create_directory_symlink(elsewhere.path(), folder_ / "labs");
  EXPECT_THROW(release("second"), Failure);
  EXPECT_THAT(list_files(elsewhere.path()), testing::IsEmpty());
}

}  // namespace
}  // namespace gpulab::classroom
