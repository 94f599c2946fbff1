#include "classroom/workbook.h"

#include <gmock/gmock.h>

#include <random>

#include "classroom/gradescope_package.h"
#include "classroom/sheet.h"
#include "support/errors.h"

namespace gpulab::classroom {
namespace {

FileSet workbook_parts(const std::string& rows, const std::string& second_state = "hidden") {
  return {
      {"xl/workbook.xml",
       {R"(<workbook xmlns:r="r"><sheets><sheet name="A" r:id="a"/><sheet name="B" r:id="b" state=")" +
        second_state + R"("/></sheets></workbook>)"}},
      {"xl/_rels/workbook.xml.rels",
       {R"(<Relationships><Relationship Id="a" Target="/xl/one.xml"/><Relationship Id="b" Target="one.xml"/>
           <Relationship Type="x/styles" Target="styles.xml"/>
           <Relationship Type="x/sharedStrings" Target="strings.xml"/></Relationships>)"}},
      {"xl/strings.xml",
       {"<sst><si><t>Username</t></si>"
        "<si><r><t>Zoë </t></r><r><t>&amp; Co</t></r><rPh><t>sound</t></rPh></si></sst>"}},
      {"xl/styles.xml", {R"(<s><numFmts><numFmt numFmtId="164" formatCode="0000"/>
           <numFmt numFmtId="165" formatCode="[Red]0 &quot;days&quot;"/></numFmts><cellXfs><xf numFmtId="0"/>
           <xf numFmtId="22"/><xf numFmtId="9"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></s>)"}},
      {"xl/one.xml",
       {R"(<worksheet><sheetData><row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>Name</t></is></c></row>)" +
        rows + "</sheetData></worksheet>"}}};
}

constexpr const char* kEveryKindOfCell = R"(<row r="9">
    <c r="A9" s="3"><v>42</v></c><c t="s"><v>1</v></c><c r="D9"><f>0.1+0.2</f><v>0.30000000000000004</v></c>
    <c s="1"><v>46421.5</v></c><c s="2"><v>0.85</v></c><c s="4"><v>2</v></c><c><v>1.125</v></c>
    <c t="e"><v>#REF!</v></c></row>)";

TEST(Workbook, GivesEachCellAsItsAuthorMeantIt) {
  const auto sheets = read_workbook(zip_files(workbook_parts(kEveryKindOfCell)));
  ASSERT_EQ(sheets.size(), 1);
  EXPECT_THAT(sheets[0].rows.at(1),
              testing::ElementsAre("0042", "Zoë & Co", "", "0.3", "2027-02-03 12:00:00", "85%", "2",
                                   "1.1250", "#REF!"));
}

TEST(Workbook, IsAGradebookUnlessItIsInDoubt) {
  const auto refusal = [](const FileSet& parts) -> std::string {
    try {
      return write_sheet(parse_sheet(zip_files(parts)));
    } catch (const Failure& failure) {
      return failure.what();
    }
  };
  EXPECT_EQ(refusal(workbook_parts(kEveryKindOfCell)), "Username,Name\n0042,Zoë & Co\n");
  EXPECT_THAT(refusal(workbook_parts(kEveryKindOfCell, "visible")),
              testing::HasSubstr("`A` and `B`"));
  EXPECT_THAT(refusal(workbook_parts(R"(<row><c r="B2"><f>1+1</f></c></row>)")),
              testing::HasSubstr("formula in B2"));
  EXPECT_THAT(refusal({{"content.xml", {}}}), testing::HasSubstr("save it as .xlsx"));
}

TEST(Workbook, ThatIsDamagedIsReadOrRefused) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    FileSet parts = workbook_parts(kEveryKindOfCell);
    std::string& part = std::next(parts.begin(), random() % parts.size())->second.bytes;
    part[random() % part.size()] = "<>\"9Z-e& "[random() % 9];
    try {
      read_workbook(zip_files(parts));
    } catch (const Failure&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace gpulab::classroom
