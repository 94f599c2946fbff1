#include "sim/device/host_lines.h"

#include <gtest/gtest.h>

namespace gpulab::sim {
namespace {

std::string variable_in(std::string_view line) { return allocated_variable(line, "cudaMalloc"); }

TEST(AllocatedVariable, IsFoundThroughCastsAndMacros) {
  EXPECT_EQ(variable_in("cudaMalloc(&a, n);"), "a");
  EXPECT_EQ(variable_in("CHECK( cudaMalloc( (void **) &(d_b), f(m, n)) );"), "d_b");
  EXPECT_EQ(variable_in("cudaMalloc(reinterpret_cast<void**>(&grid->rows[i]), n);"),
            "grid->rows[i]");
}

TEST(AllocatedVariable, IsNotGuessed) {
  EXPECT_EQ(variable_in("cudaMalloc(out, n & ~3);"), "");
  EXPECT_EQ(variable_in("cudaMalloc(&a, n); cudaMalloc(&b, n);"), "");
  EXPECT_EQ(variable_in("ALLOCATE(a);  // was cudaMalloc(&b, n)"), "");
  EXPECT_EQ(variable_in("cudaMalloc(&\x1b[2Ja, n);"), "");
}

TEST(HostLines, AProgramWithoutDebugInformationHasNoLines) {
  HostLines lines("/dev/null", [](const std::string&) { return "text"; });

  EXPECT_EQ(lines.line_of({0x401000}).line, 0);
}

}  // namespace
}  // namespace gpulab::sim
