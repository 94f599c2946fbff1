#include "sim/memory/history.h"

#include <utility>

namespace gpulab::sim {

void EpochLists::push(std::size_t word, Epoch epoch, std::size_t words) {
  constexpr std::size_t kMostLinks = std::size_t{1} << 20;
  if (links_.empty()) {
    heads_ = ZeroedArray<std::uint32_t>(words);
    links_.emplace_back();
  }
  std::uint32_t& head = heads_[word];
  if (links_[head].epoch == epoch) return;
  if (free_ == 0 && links_.size() == kMostLinks) {
    has_overflowed_ = true;
  } else if (free_ == 0) {
    links_.push_back({epoch, std::exchange(head, links_.size())});
  } else {
    const std::uint32_t link = std::exchange(free_, links_[free_].next);
    links_[link] = {epoch, std::exchange(head, link)};
  }
}

void EpochLists::clear(std::size_t word) {
  while (!is_empty(word)) {
    const std::uint32_t link = std::exchange(heads_[word], links_[heads_[word]].next);
    links_[link].next = std::exchange(free_, link);
  }
}

void EpochLists::clear() {
  if (!is_empty()) *this = {};
}

void History::start_afresh() {
  has_strong = has_narrow = false;
  deferred_count = siftings = 0;
  parts_deferred = parts_written = 0;
  for (EpochLists* lists : {&reads.rest, &updates.rest, &polls}) lists->clear();
}

void History::recycle() {
  for (auto* epochs : {&updates.second, &updates.first, &reads.second, &reads.first, &writes}) {
    if (*epochs) spare.push_back(std::exchange(*epochs, {}));
  }
}

void History::allocate(ZeroedArray<Epoch>& epochs) {
  if (spare.empty()) spare.emplace_back(words);
  epochs = std::move(spare.back());
  spare.pop_back();
}

}  // namespace gpulab::sim
