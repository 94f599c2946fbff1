// Follows the advice that each of the labs' mistakes gets, which must remove its finding.
//
// The mistakes are checked where they lie, so `verify` shares their compiles and their suites'.
#include <fmt/core.h>

#include <map>
#include <regex>

#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts::advice {
namespace {

namespace fs = std::filesystem;

struct Remedy {
  std::map<std::string, std::string> advice;  // for a public test, part of the help that it gets
  // What a reader makes of it. Advice such as "call `f()` after line 7" needs none.
  std::vector<std::pair<std::string, std::string>> edits;
};

const std::map<std::string, Remedy>& remedies() {
  static const std::map<std::string, Remedy> kAll = {
      {"00-first-kernel/mistakes/no_guard.cu",
       {{{"AnySize.OffTheBlock", "as in `if (i < n)`"}}, {{"  c[i] =", "  if (i < n) c[i] ="}}}},
      {"00-first-kernel/mistakes/one_huge_block.cu",
       {{{"AnySize.OffTheBlock", "blocks"}}, {{"<<<1, n>>>", "<<<(n + 255) / 256, 256>>>"}}}},
      {"01-unified-memory/mistakes/host_pointer_in_kernel.cu",
       {{{"AnyShape.OneToThree", "for `a`, pass a copy in memory from"}},
        {{">>>(a, ", ">>>(as, "}}}},
      {"01-unified-memory/mistakes/reads_before_waiting.cu",
       {{{"AnyShape.OneToThree", "cudaDeviceSynchronize"}},
        {{"std::memcpy(c,", "cudaDeviceSynchronize(); std::memcpy(c,"}}}},
      {"01-unified-memory/mistakes/wrong_stride.cu",
       {{{"AnyShape.TinyAndHugeValues", "not by `n`"}}, {{"a[row * n", "a[row * k"}}}},
      {"02-grid-2d/mistakes/adds_into_fresh_memory.cu",
       {{{"AnySize.OneToThree", "clear `dc` with `cudaMemset` before the launch"}},
        {{"  product<<<", "  cudaMemset(dc, 0, bytes); product<<<"}}}},
      {"02-grid-2d/mistakes/guard_with_and.cu",
       {{{"AnySize.OffTheBlock", "write `||` for `&&` on line 8"}}, {{" && ", " || "}}}},
      {"03-sgemm/mistakes/loops_over_the_output.cu",
       {{{"Rectangular.ThreeDifferentSizes", "10: it needs a bound that fits the size"}},
        {{"i < m * n", "i < k"}}}},
      {"03-sgemm/mistakes/reads_c_when_beta_is_zero.cu",
       {{{"Rectangular.ThreeDifferentSizes", "do not read `c` when `beta` is 0"}},
        {{"beta * c[row * ldc + col]", "(beta == 0 ? 0 : beta * c[row * ldc + col])"}}}},
      {"05-tiled/mistakes/no_second_barrier.cu",
       {{{"Edges.ThreeDifferentSizes", "call `__syncthreads()` after line 16"}}}},
      {"05-tiled/mistakes/returns_before_loading.cu",
       {{{"Edges.ThreeDifferentSizes", "the threads that return on line 11"}},
        {{"if (row >= m || col >= n) return;", ""},
         {"first + x < k ?", "row < m && first + x < k ?"},
         {"first + y < k ?", "col < n && first + y < k ?"},
         {"  c[row", "  if (row < m && col < n) c[row"}}}},
      {"05-tiled/mistakes/whole_tiles_only.cu",
       {{{"Edges.OneToThree", "round the number of blocks up"}},
        {{"n / kTile, m / kTile", "(n + kTile - 1) / kTile, (m + kTile - 1) / kTile"}}}},
      {"06-reduction/mistakes/assumes_alignment.cu",
       {{{"AnyAddress.OffSixteenBytes", "test the address"}},
        {{"= reinterpret_cast<const float4*>(values)[i];",
          "= reinterpret_cast<size_t>(values) % 16 == 0 ? reinterpret_cast<const "
          "float4*>(values)[i] : float4{values[4 * i], values[4 * i + 1], values[4 * i + 2], "
          "values[4 * i + 3]};"}}}},
      {"06-reduction/mistakes/total_not_zeroed.cu",
       {{{"WholeBlocks.Short", "with `cudaMemset` before the launch"}},
        {{"  add_up<<<", "  cudaMemset(total, 0, 4); add_up<<<"}}}},
      {"06-reduction/mistakes/warp_in_step.cu",
       {{{"WholeBlocks.Short", "call `__syncthreads()` after line 15"}}}},
      {"07-register-tiling/mistakes/one_barrier_one_buffer.cu",
       {{{"Edges.ThreeDifferentSizes", "call `__syncthreads()` after line 42"}}}},
      {"07-register-tiling/mistakes/quad_past_the_edge.cu",
       {{{"Edges.OneToThree", "test the vector's last element"}},
        {{"if (col < cols &&", "if (col + 3 < cols &&"}}}},
      {"07-register-tiling/mistakes/trusts_the_pointers.cu",
       {{{"AnyAddress.OneMatrixAtATime", "test the address"}},
        {{"cols % 4 == 0", "reinterpret_cast<size_t>(from) % 16 == 0"}}}},
      {"08-tensor-cores/mistakes/barrier_without_wait.cu",
       {{{"Plain.WholeTiles", "call `__pipeline_wait_prior(0)` after line 37"}}}},
      {"09-bug-hunt/mistakes/half_mended.cu",
       {{{"Total.Sizes", "and set it before the launch, as with `cudaMemset`"},
         {"CountAbove.Sizes", "use an atomic such as `atomicAdd("},
         {"RowSums.Sizes", "call `__syncthreads()` after line 58"},
         {"RunSums.Sizes", "call `__syncthreads()` after line 76"},
         {"Largest.Sizes", "make it `__threadfence()`"}},
        {{"if (i == 0) *sum = 0;", ""},
         {"  total_kernel<<<", "  cudaMemset(sum, 0, 4); total_kernel<<<"},
         {"*static_cast<volatile int*>(count) += 1", "atomicAdd(count, 1)"},
         {"__threadfence_block();  // other", "__threadfence();  // other"}}}},
      {"10-convolution/mistakes/ghost_cells_unset.cu",
       {{{"Edges.SmallerThanTheFilter", "skip the store on line 19: have them store 0"}},
        {{"= image[y * width + x];", "= image[y * width + x]; else tile[i][j] = 0;"}}}},
      {"10-convolution/mistakes/no_barrier.cu",
       {{{"Edges.OffTheTile", "call `__syncthreads()` after line 23"}}}},
      {"10-convolution/mistakes/returns_before_loading.cu",
       {{{"Edges.OffTheTile", "the threads that return on line 15"}},
        {{"if (top + threadIdx.y >= height || left + threadIdx.x >= width) return;", ""}}}},
      {"11-histogram/mistakes/counters_not_zeroed.cu",
       {{{"WholeVectors.Short", "set all of `counts` to 0 first, and call `__syncthreads()`"}},
        {{"counts[kBins];",
          "counts[kBins]; if (threadIdx.x < kBins) counts[threadIdx.x] = 0; __syncthreads();"}}}},
      {"11-histogram/mistakes/merges_too_soon.cu",
       {{{"WholeVectors.Short", "call `__syncthreads()` after line 15"}}}},
      {"11-histogram/mistakes/no_atomics.cu",
       {{{"WholeVectors.Short", "`atomicAdd(&counts[bytes[i]], value)`"}},
        {{"++counts[bytes[i]]", "atomicAdd(&counts[bytes[i]], 1)"}}}},
      {"12-scan/mistakes/no_fence.cu",
       {{{"AnySize.SeveralTiles", "call `__threadfence()` before line 32"}}}},
      {"12-scan/mistakes/one_barrier_a_step.cu",
       {{{"OneTile.SeveralWarps", "read into a variable, call `__syncthreads()` outside any"}},
        {{"if (t >= distance) sums[t] += sums[t - distance];",
          "const unsigned left = t >= distance ? sums[t - distance] : 0; __syncthreads(); "
          "sums[t] += left;"}}}},
      {"12-scan/mistakes/one_word_for_both_sums.cu",
       {{{"AnySize.SeveralTiles", "write to a second array"}},
        {{"unsigned sum;", "unsigned sums[3];"},
         {"status->sum =", "status->sums[state] ="},
         {"statuses[other].sum;", "statuses[other].sums[state];"}}}},
      {"13-sort/mistakes/peers_in_step.cu",
       {{{"OneTile.SeveralWarps", "call `__syncthreads()` after line 16, and"}}}},
      {"14-sparse/mistakes/y_not_zeroed.cu",
       {{{"ShortRows.Square", "clear `y` with `cudaMemset` before the launch"}},
        {{"  spmv_kernel<<<", "  cudaMemset(y, 0, 4 * height); spmv_kernel<<<"}}}},
      {"15-streams/mistakes/no_wait.cu",
       {{{"Long.OneRecord", "call `cudaStreamSynchronize` on that stream before the host"}},
        {{"recording.write(",
          "for (auto stream : streams) cudaStreamSynchronize(stream); recording.write("}}}},
      {"15-streams/mistakes/shared_halo.cu",
       {{{"Long.OneRecord", "put both in one stream"}}, {{"streams[c]", "streams[0]"}}}},
      {"16-attention/mistakes/one_barrier.cu",
       {{{"WholeTiles.OneHead", "call `__syncthreads()` after line 32"}}}},
  };
  return kAll;
}

fs::path path_of(const std::string& mistake) { return data_folder() / "solutions" / mistake; }

// Empty if its first line names none.
std::string kind_named_in(const std::string& mistake) {
  std::smatch match;
  const std::string text = read_file(path_of(mistake));
  const std::string first_line = text.substr(0, text.find('\n'));
  return std::regex_search(first_line, match, std::regex("finding: ([a-z-]+)")) ? match.str(1) : "";
}

std::vector<std::string> mistakes_with_findings() {
  std::vector<std::string> mistakes;
  for (const fs::path& file : list_files(path_of(""))) {
    if (file.parent_path().filename() == "mistakes" && !kind_named_in(file).empty()) {
      mistakes.push_back(file);
    }
  }
  return mistakes;
}

// Of the findings of the mistake's kind, when `file` stands in for it.
std::vector<std::string> helps_for(const std::string& mistake, const fs::path& file,
                                   const std::string& test) {
  const std::string lab = *fs::path(mistake).begin();
  const Grading checked = report_of(
      gpulab_command({"check", lab, file, "--device=sim", "--test", test}, data_folder()));
  EXPECT_EQ(checked.result.outcome, judge::Outcome::graded) << checked.terminal;
  std::vector<std::string> helps;
  for (const Finding& finding : checked.result.findings) {
    if (name_of(finding.kind) == kind_named_in(mistake) && finding.severity == Severity::error) {
      helps.push_back(finding.help);
    }
  }
  return helps;
}

// Each call goes at the start of a line, so every line keeps its number.
std::string with_calls_from(const std::string& help, const std::string& text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) lines.emplace_back(line);
  const std::regex call(R"(`(\w+\(\d*\))` (after|before) line (\d+))");
  for (std::sregex_iterator said(help.begin(), help.end(), call), end; said != end; ++said) {
    const std::size_t index = std::stoul(said->str(3)) - (said->str(2) == "before" ? 1 : 0);
    lines.at(index).insert(0, said->str(1) + ";");
  }
  return join(lines, "\n");
}

using Advice = testing::TestWithParam<std::string>;

TEST_P(Advice, RemovesTheFinding) {
  const std::string& mistake = GetParam();
  ASSERT_TRUE(remedies().contains(mistake)) << "say in this file how its advice is followed";
  const Remedy& remedy = remedies().at(mistake);
  std::string text = read_file(path_of(mistake));
  for (const auto& [test, advice] : remedy.advice) {
    const std::vector<std::string> helps = helps_for(mistake, path_of(mistake), test);
    const auto help = std::ranges::find_if(helps, [&](auto& one) { return one.contains(advice); });
    ASSERT_NE(help, helps.end()) << test << " gets no such advice, but: " << join(helps, "\n");
    text = with_calls_from(*help, text);
  }
  for (const auto& [from, to] : remedy.edits) text = replace_all(text, from, to);
  const TempFolder work;
  write_file(work / "mended.cu", text);

  for (const auto& [test, advice] : remedy.advice) {
    EXPECT_THAT(helps_for(mistake, work / "mended.cu", test), testing::IsEmpty()) << test;
  }
}

INSTANTIATE_TEST_SUITE_P(Mistakes, Advice, testing::ValuesIn(mistakes_with_findings()),
                         [](const auto& one) {
                           return std::regex_replace(one.param, std::regex("/mistakes/|\\W"), "_");
                         });

}  // namespace
}  // namespace gpulab::verdicts::advice
