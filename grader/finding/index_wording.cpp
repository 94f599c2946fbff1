// The cause and the remedy of an index that is out of range.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "finding/phrases.h"

namespace gpulab {
namespace {

class IndexAdvice {
 public:
  IndexAdvice(Finding& finding, const Element& element, const Clues& clues)
      : finding_(finding), element_(element), clues_(clues) {}

  void give() {
    switch (clue_.reason) {
      case IndexClue::pitch_as_elements:
        return say(
            fmt::format("the pitch, {}, counts bytes, but is used as a count of elements",
                        clues_.array.pitch),
            fmt::format("step through the rows in bytes: `(T*)((char*){} + y * {})` is row `y`",
                        element_.array.empty() ? "array" : element_.array,
                        clue_.name.empty() ? "pitch" : clue_.name));
      case IndexClue::signed_char:
        return say("the index comes from a signed `char`, in which a byte above 127 is negative",
                   "use `unsigned char`, or cast the byte to that before indexing with it");
      case IndexClue::signed_short:
        return say("the index comes from a signed `short`, which overflows to negative above 32767",
                   "keep it in an `int`, or in an `unsigned short`");
      case IndexClue::unsigned_below_zero:
        return say(fmt::format("the index is unsigned, as `threadIdx` is, so {} has wrapped round",
                               clue_.value),
                   "compute it as an `int`, and skip the threads for which it is below 0; an "
                   "unsigned value always passes the test `>= 0`");
      case IndexClue::overflow:
        return say(clue_.at.line == 0
                       ? "an index this far below 0 is most likely an `int` that has overflowed"
                       : fmt::format("arithmetic on line {} comes to {}, which overflows an `int`",
                                     clue_.at.line, clue_.value),
                   "compute it in 64 bits: cast the first factor to `size_t` or `long long`");
      case IndexClue::negative_remainder:
        return say(
            fmt::format("`%` on line {} keeps the sign of a negative left side", clue_.at.line),
            "add the divisor first, as in `(i - 1 + n) % n`; a hash, which may overflow, "
            "should be `unsigned`");
      case IndexClue::vector_tail:
        return say("a vector access starts inside the array, and runs past its end",
                   "test the vector's last element against the bound, not its first, and take what "
                   "is left one element at a time");
      case IndexClue::size_in_elements:
        return say(fmt::format("it has {} bytes, which is {}: a count of elements",
                               element_.array_bytes, quoted_or(clue_.name, "the size of a block")),
                   "give the size in bytes: multiply it by `sizeof(type)`");
      case IndexClue::from_memory:
        return say(
            fmt::format("the index comes from a value that line {} reads from memory",
                        clue_.at.line),
            fmt::format("check that data, and clamp or skip an index that is not from 0 to {}",
                        length_ - 1));
      case IndexClue::neighbour:
        return advise_on_neighbour();
      case IndexClue::inclusive_test:
        return mend_test(clue_.name, clue_.name == "<=" ? "<" : ">=", "lets in one index too many");
      case IndexClue::and_for_or:
        return mend_test("&&", "||", "stops only the threads that are outside in both directions");
      case IndexClue::or_for_and:
        return mend_test("||", "&&", "lets in the threads that are outside in one direction");
      case IndexClue::other_stride:
        return say(
            fmt::format("{}, but the index steps by `{}` = {}", shape(), clue_.name, clue_.value),
            fmt::format("step by the length of this array's own rows, {}, not by `{}`", sides("or"),
                        clue_.name));
      case IndexClue::no_guard:
        return say(
            fmt::format("the grid has {} threads along {}, and nothing tests the index there",
                        clue_.value, clue_.name),
            fmt::format("guard the access with a bounds check, as in `if (i < {})`, so that the "
                        "spare threads skip it",
                        clue_.shape.size() == 1 ? clue_.shape[0].name : "n"));
      case IndexClue::by_block:
        return say("the index depends on `blockIdx`, but each block has a shared array of its own",
                   "index it by the position in the block (`threadIdx`)");
      case IndexClue::small_tile:
        return say(
            "the block has more threads than the array has elements",
            "make the array as large as the block, or launch smaller blocks, or guard the access");
      case IndexClue::unknown:
        return advise_in_general();
    }
  }

 private:
  void say(std::string note, std::string help) {
    finding_.notes.push_back(std::move(note));
    finding_.help = std::move(help);
  }

  void mend_test(const std::string& wrong, const char* right, const char* effect) {
    add_new_line(finding_, clue_.at, "the test that lets it through");
    say(fmt::format("with `{}`, the test on line {} {}", wrong, clue_.at.line, effect),
        fmt::format("write `{}` for `{}` on line {}", right, wrong, clue_.at.line));
  }

  void advise_on_neighbour() {
    const std::string access = quoted_or(clue_.name, "this access");
    if (clue_.value < 0) {
      return say(fmt::format("{} looks before the first element", access),
                 "skip the threads at that edge, or clamp the index to 0");
    }
    say(fmt::format("{} looks past the last element", access),
        fmt::format("give the array {} more, if it is meant to have an entry for the end; or else "
                    "skip the threads at that edge",
                    clue_.value));
  }

  std::string sides(const char* conjunction) const {
    return fmt::format("`{}` {} `{}`", clue_.shape[0].name, conjunction, clue_.shape[1].name);
  }
  std::string shape() const {
    return fmt::format("its length equals {}, which is {} x {}", sides("times"),
                       clue_.shape[0].value, clue_.shape[1].value);
  }

  void advise_in_general() {
    std::vector<std::string> values;
    for (const NamedNumber& one : clue_.arguments) {
      values.push_back(fmt::format("`{}` = {}", one.name, one.value));
    }
    if (!values.empty()) {
      finding_.notes.push_back(
          fmt::format("the index and its tests use {}", fmt::join(values, ", ")));
    }
    if (clue_.shape.size() == 2) finding_.notes.push_back(shape());
    finding_.help = general_help();
  }

  std::string general_help() const {
    if (element_.offset < 0) return "skip the threads at the first edge, or clamp the index to 0";
    if (element_.is_sized_by_launch) {
      return "give an `extern __shared__` array's size, in bytes, as the launch's third argument: "
             "`<<<grid, block, count * sizeof(float)>>>`; then check the index";
    }
    const char* const size = element_.space == Space::global ? "the size that was allocated"
                                                             : "the array's declared size";
    if (clue_.tests.empty())
      return fmt::format("check the index's offsets and strides against {}", size);
    return fmt::format(
        "this index passes the test{0} on line{0} {1}: it needs a bound that fits {2}; if it has "
        "one, check its strides",
        clue_.tests.size() > 1 ? "s" : "", fmt::join(clue_.tests, " and "), size);
  }

  Finding& finding_;
  const Element& element_;
  const Clues& clues_;
  const IndexClue& clue_ = clues_.index;
  const std::int64_t length_ = static_cast<std::int64_t>(element_.array_bytes / element_.bytes);
};

}  // namespace

void advise_on_index(Finding& finding, const Element& element, const Clues& clues) {
  IndexAdvice(finding, element, clues).give();
}

}  // namespace gpulab
