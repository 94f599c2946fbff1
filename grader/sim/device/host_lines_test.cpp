#include "sim/device/host_lines.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace gpulab::sim {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(AllocatedVariables, AreFoundBehindCastsAndMacros) {
  EXPECT_THAT(allocated_variables("CHECK(cudaMalloc((void **) &d_a, n));"), ElementsAre("d_a"));
  EXPECT_THAT(allocated_variables("cudaMallocManaged(&(m->rows[i]), f(a, b));"),
              ElementsAre("m->rows[i]"));
  EXPECT_THAT(allocated_variables(R"x(check(cudaHostAlloc(&h, n, 0), "cudaHostAlloc(h)");)x"),
              ElementsAre("h"));
}

TEST(AllocatedVariables, ComeInTheOrderOfTheLine) {
  EXPECT_THAT(allocated_variables("cudaMalloc(&a, n); cudaMalloc(p, n); cudaMallocHost(&b, n);"),
              ElementsAre("a", "", "b"));
}

TEST(AllocatedVariables, AreNotGuessed) {
  EXPECT_THAT(allocated_variables("if (x) cudaMalloc(&a, n); else cudaMalloc(&b, n);"), IsEmpty());
  EXPECT_THAT(allocated_variables("ALLOCATE(a);  // cudaMalloc(&b, n)"), IsEmpty());
  EXPECT_THAT(allocated_variables("cudaMalloc(&a"), ElementsAre(""));
}

}  // namespace
}  // namespace gpulab::sim
