// Times a lab's fastest solution beside its peer, and prints a row of the table that `run` makes.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "../chip/measure.cuh"

// Takes turns between the two, so that a change in the card's clock rate meets both alike.
// `check_result` runs last, after a call of ours, and says how the result compares: "WRONG" fails
// the run.
template <class Ours, class Peer, class Check>
void race(const std::string& name, const Ours& ours, const std::string& peer_name, const Peer& peer,
          Check check_result) {
  constexpr int kRounds = 5;
  std::vector<double> our_times, peer_times;
  for (int round = 0; round < kRounds; ++round) {
    peer_times.push_back(device_ms(peer));
    our_times.push_back(device_ms(ours));
  }
  const double our_ms = median(our_times), peer_ms = median(peer_times);
  std::printf("%s\t%.4f\t%s\t%.4f\t%.2f\t%s\n", name.c_str(), our_ms, peer_name.c_str(), peer_ms,
              peer_ms / our_ms, std::string(check_result()).c_str());
}
