#include "classroom/gradescope_export.h"

#include <gtest/gtest.h>

#include <sstream>

#include "support/errors.h"

namespace gpulab::classroom {
namespace {

TEST(GradescopeExport, ReadsGroupsAndIgnoresEarlierAttemptsAndOutput) {
  std::istringstream yaml(R"(---
submission_7:
  :submitters:
  - :name: Al Ay
    :sid: 0042
    :email: al@example.edu
    section_name: A
  - :name: Bo
    :sid:
    :email: bo@example.edu
  :created_at: &1 1970-01-01 00:01:00.123456000 Z
  :results:
    output: |
      :submitters:
      - :name: Printed
  :history:
  - :submitters:
    - :name: Earlier
    :created_at: 1970-01-01 00:00:05 Z
submission_8:
  :submitters:
  - :name: Cy
  :created_at: *1
)");
  Submitters submitters = read_submitters(yaml);
  const std::vector<Student>& group = submitters["submission_7"];
  ASSERT_EQ(group.size(), 2);
  EXPECT_EQ(group[0].name, "Al Ay");
  EXPECT_EQ(group[0].key, "0042");
  EXPECT_EQ(group[1].key, "");
  EXPECT_EQ(group[1].email, "bo@example.edu");
  EXPECT_EQ(group[1].submitted, (Moment{60, true}));
  EXPECT_EQ(submitters["submission_8"].at(0).submitted, (Moment{60, true}));
}

TEST(GradescopeExport, ReadsEveryDocumentAndNamesInBase64) {
  std::istringstream yaml(R"(---
submission_7:
  :submitters:
  - :name: !binary |-
      Wm/DqyBB
      eQ==
  :results:
    output: |+
      failed

...
submission_8:
  :submitters:
  - :name: !!binary Qm8=
)");
  Submitters submitters = read_submitters(yaml);
  EXPECT_EQ(submitters["submission_7"].at(0).name, "Zoë Ay");
  EXPECT_EQ(submitters["submission_8"].at(0).name, "Bo");
}

TEST(GradescopeExport, RefusesWhatIsNotYaml) {
  std::istringstream yaml("a: [b");
  EXPECT_THROW(read_submitters(yaml), Failure);
}

}  // namespace
}  // namespace gpulab::classroom
