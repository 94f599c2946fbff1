#include "classroom/gradescope_export.h"

#include <yaml-cpp/binary.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

std::string from_base64(const std::string& text) {
  const std::vector<unsigned char> bytes = YAML::DecodeBase64(text);
  return to_valid_utf8(std::string(bytes.begin(), bytes.end()));
}

// The file also holds every autograder's output, so it is read as a stream and not as a tree.
class SubmitterReader : public YAML::EventHandler {
 public:
  Submitters finish() {
    for (auto& [folder, students] : submitters_) {
      for (Student& student : students) student.submitted = parse_iso_moment(times_[folder]);
    }
    return std::move(submitters_);
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override { take(""); }
  void OnAlias(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override {
    take(anchored_[anchor]);
  }
  void OnScalar(const YAML::Mark& /*mark*/, const std::string& tag, YAML::anchor_t anchor,
                const std::string& written) override {
    // Ruby writes text in base64 when it does not know the encoding.
    const std::string value = tag.ends_with("binary") ? from_base64(written) : written;
    if (anchor != YAML::NullAnchor) anchored_[anchor] = value;
    take(value);
  }
  void OnSequenceStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/,
                       YAML::anchor_t /*anchor*/, YAML::EmitterStyle::value /*style*/) override {
    levels_.push_back({.is_map = false});
  }
  void OnMapStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {
    levels_.push_back({.is_map = true});
    if (in_submitter()) submitters_[levels_[0].key].emplace_back();
  }
  void OnSequenceEnd() override { leave(); }
  void OnMapEnd() override { leave(); }

 private:
  struct Level {
    bool is_map = false;
    bool has_key = false;
    std::string key;
  };

  bool in_submitter() const { return levels_.size() == 4 && levels_[1].key == "submitters"; }

  void leave() {
    levels_.pop_back();
    if (!levels_.empty()) levels_.back().has_key = false;
  }

  void take(const std::string& scalar) {
    if (levels_.empty() || !levels_.back().is_map) return;
    Level& level = levels_.back();
    level.has_key = !level.has_key;
    if (level.has_key) {
      level.key = scalar.substr(scalar.starts_with(':') ? 1 : 0);  // a Ruby symbol
    } else if (in_submitter()) {
      Student& student = submitters_[levels_[0].key].back();
      if (level.key == "name") student.name = scalar;
      if (level.key == "sid") student.key = scalar;
      if (level.key == "email") student.email = scalar;
    } else if (levels_.size() == 2 && level.key == "created_at") {
      times_[levels_[0].key] = scalar;
    }
  }

  std::vector<Level> levels_;
  std::map<YAML::anchor_t, std::string> anchored_;
  std::map<std::string, std::string> times_;
  Submitters submitters_;
};

}  // namespace

Submitters read_submitters(std::istream& yaml) {
  SubmitterReader reader;
  try {
    // An output that ends in a blank line ends the document too, and the next submission starts
    // one.
    for (YAML::Parser parser(yaml); parser.HandleNextDocument(reader);) {
    }
  } catch (const YAML::Exception& error) {
    throw Failure("cannot read Gradescope's submission_metadata.yml: " + printable(error.what()));
  }
  return reader.finish();
}

}  // namespace gpulab::classroom
