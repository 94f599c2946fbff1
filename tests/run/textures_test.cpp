// Launches that use textures and surfaces must come out alike on any number of the host's threads.
#include <gtest/gtest.h>

#include "programs.h"
#include "session/session.h"

namespace gpulab {
namespace {

sim::Activity activity_on(unsigned threads, const std::string& scenario) {
  Session session(built_once(kAllScenarios), {.threads = threads},
                  [](const std::string& path) { return path; });
  Process process(session.command({scenario}));
  session.serve_to_the_end();
  process.wait();
  return session.take_activity();
}

TEST(Textures, GiveTheSameCountsAndFindingsOnSeveralThreads) {
  for (const auto& [scenario, findings] :
       {std::pair("many_blocks_update_a_surface_in_place", 0U),
        {"last_of_many_blocks_fetches_what_the_first_wrote", 1U}}) {
    const sim::Activity alone = activity_on(1, scenario);
    const sim::Activity shared = activity_on(4, scenario);

    EXPECT_EQ(alone.findings.size(), findings) << scenario;
    EXPECT_EQ(shared.findings, alone.findings) << scenario;
    EXPECT_GT(alone.totals.global_load_bytes, 0U) << scenario;
    EXPECT_TRUE(without_timeline(shared.totals) == without_timeline(alone.totals)) << scenario;
    EXPECT_EQ(shared.modelled_ms, alone.modelled_ms) << scenario;
  }
}

}  // namespace
}  // namespace gpulab
