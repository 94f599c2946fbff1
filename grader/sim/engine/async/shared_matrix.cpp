#include "sim/engine/async/shared_matrix.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/stepper.h"

namespace gpulab::sim {
namespace {

constexpr unsigned kGroupLines = MatrixDescriptor::kGroupLines;
constexpr unsigned kGroupChunks = kGroupLines * MatrixDescriptor::kLineBytes / kChunkBytes;

using ChunkShadows = std::array<Shadow, kChunkBytes>;

class MatrixReader {
 public:
  MatrixReader(const SharedMatrix& matrix, std::span<WarpProduct::Line> lines,
               std::span<Shadow> shadows, const Op& op, Warp& warp)
      : matrix_(matrix),
        lines_(lines),
        shadows_(shadows),
        warp_(warp),
        lane_(first_lane(warp.active)),
        reader_(warp.at(op, lane_)),
        region_(find_array()),
        flight_{reader_, warp.worker.program.sites[op.mode].access, AccessKind::load, warp.block,
                region_.address} {}

  void read() {
    if (Stepper* const stepper = stepper_of(warp_))
      stepper->matrix_is_read(matrix_, lines_.size(), region_, warp_);
    flight_.stretches.reserve(lines_.size() / kGroupLines * kGroupChunks);
    for (unsigned group = 0; group < lines_.size() / kGroupLines; ++group) {
      for (unsigned chunk = 0; chunk < kGroupChunks; ++chunk) read_chunk(group, chunk);
    }
    const Shadow race = begin_flight(flight_, warp_, lane_, region_);
    if (race != kDefined) std::ranges::fill(shadows_, race);
    if (matrix_.is_common) keep_own_share();
    count_as_free_of_conflicts();
    add_to_open_group(async_work_of(*warp_.block).products[warp_.index], std::move(flight_),
                      warp_.worker);
  }

 private:
  // A descriptor has too few bits for our addresses, so the array is found by its place on the
  // chip.
  Region& find_array() const {
    const std::size_t start = matrix_.descriptor.start();
    for (Region* const region : warp_.block->watched.shared) {
      if (start - region->chip_address < region->size) return *region;
    }
    warp_.worker.halt(Stop::illegal_address, reader_,
                      fault::BadAsyncOperand{fault::BadAsyncOperand::descriptor,
                                             static_cast<std::int64_t>(start)});
  }

  void read_chunk(unsigned group, unsigned chunk) {
    const unsigned line = group * kGroupLines + (matrix_.is_transposed ? 0 : chunk / 2);
    const unsigned named = matrix_.first_line + line;
    const std::size_t offset =
        (matrix_.is_transposed ? matrix_.descriptor.transposed_chunk(named / kGroupLines, chunk)
                               : matrix_.descriptor.chunk_of_line(named, chunk % 2)) -
        region_.chip_address;
    std::array<std::uint16_t, kGroupLines> elements{};
    const bool is_within = region_.contains(region_.address + offset, kChunkBytes);
    if (is_within) {
      std::memcpy(elements.data(), region_.data + offset, kChunkBytes);
      append_stretch(flight_.stretches, {offset, kChunkBytes});
    }
    if (warp_.worker.checking && (!is_within || !is_all_defined(region_, offset, kChunkBytes)))
        [[unlikely]] {
      pass_on_shadows(line, offset, is_within);
    }
    if (!matrix_.is_transposed) {
      std::memcpy(&lines_[line][std::size_t{chunk} % 2 * kChunkBytes], elements.data(),
                  kChunkBytes);
      return;
    }
    for (unsigned i = 0; i < kGroupLines; ++i) {
      std::memcpy(&lines_[line + i][std::size_t{2} * chunk], &elements[i], 2);
    }
  }

  // Lines past a matrix's edge are often left unwritten, so like chunks come in their hundreds.
  void pass_on_shadows(unsigned line, std::size_t offset, bool is_within) {
    ChunkShadows held;
    held.fill(kDefined);  // which stands for a chunk that is outside
    if (is_within) std::copy_n(region_.shadows + offset, held.size(), held.begin());
    if (held != last_held_) find_shadows(offset, is_within);
    last_held_ = held;
    for (unsigned i = 0; i < (matrix_.is_transposed ? kGroupLines : 1); ++i) {
      if (of_lines_[i] != kDefined) shadows_[line + i] = of_lines_[i];
    }
  }

  void find_shadows(std::size_t offset, bool is_within) {
    const unsigned bytes = reader_.instruction->types.back().bytes();
    const auto overrun = [&] {
      return fault::Overrun{element_at(region_, region_.address + offset, *reader_.instruction)};
    };
    of_lines_.fill(kDefined);
    for (unsigned i = 0; i < kChunkBytes / bytes; ++i) {
      const Shadow shadow = is_within ? shadow_of_read(warp_, reader_, region_,
                                                       offset + std::size_t{i} * bytes, bytes)
                                      : warp_.worker.reporter().suspect(Suspicion::overrun, reader_,
                                                                        region_.address, overrun);
      if (shadow != kDefined) of_lines_[matrix_.is_transposed ? i : 0] = shadow;
    }
  }

  // The chip reads it once for all four warps, and they wait for it together. So a quarter is all
  // that each must count and remember.
  void keep_own_share() {
    std::vector<Stretch>& stretches = flight_.stretches;
    const auto count = std::ssize(stretches);
    const unsigned share = warp_.index % kWarpgroupWarps;
    stretches.erase(stretches.begin() + count * (share + 1) / kWarpgroupWarps, stretches.end());
    stretches.erase(stretches.begin(), stretches.begin() + count * share / kWarpgroupWarps);
  }

  // Every layout that a descriptor can name spreads a group's chunks over all the banks.
  void count_as_free_of_conflicts() const {
    const std::size_t bytes = lines_.size_bytes() / (matrix_.is_common ? kWarpgroupWarps : 1);
    count_flight({.issuer = reader_, .stretches = {{0, bytes}}}, warp_, region_);
  }

  const SharedMatrix& matrix_;
  std::span<WarpProduct::Line> lines_;
  std::span<Shadow> shadows_;
  Warp& warp_;
  unsigned lane_;
  ThreadAt reader_;
  Region& region_;
  Flight flight_;
  std::optional<ChunkShadows> last_held_;
  std::array<Shadow, kGroupLines> of_lines_{};  // that such a chunk has a part of
};

}  // namespace

void read_shared_matrix(const SharedMatrix& matrix, std::span<WarpProduct::Line> lines,
                        std::span<Shadow> shadows, const Op& op, Warp& warp) {
  MatrixReader(matrix, lines, shadows, op, warp).read();
}

}  // namespace gpulab::sim
