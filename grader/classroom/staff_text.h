// Tells what staff wrote from what gpulab wrote, in a text that both have had a hand in.
//
// Ours is known by comparing it with the `versions` of the feedback that the student has had.
// Whatever is left over is staff's, so a doubt keeps text and never loses it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpulab::classroom {

// What stood before ours, and what stood inside it or after it.
struct StaffText {
  std::string before;
  std::string after;

  bool empty() const;
  std::size_t size() const { return before.size() + after.size(); }
};

// Goes by whole lines.
StaffText staff_text_in_file(std::string_view text, const std::vector<std::string>& versions);

// The feedback as HTML, in ASCII, between a first and a last line that say whose it is.
std::string our_comment(const std::string& feedback);

// Goes by words, since Moodle's export drops the tags and the line ends, and decodes the entities.
StaffText staff_text_in_comment(std::string_view comment, const std::vector<std::string>& versions);

}  // namespace gpulab::classroom
