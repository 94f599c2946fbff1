// Runs a case of lab.toml as a test.
#pragma once

namespace gpulab::judge {

class Fixture;

// The one that the fixture's test is named after.
void run_case(Fixture& fixture);

}  // namespace gpulab::judge
