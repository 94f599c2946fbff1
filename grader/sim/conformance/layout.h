// What every conformance kernel is given: tables of edge and random values, and one result for each
// thread to write.
#pragma once

namespace gpulab::conformance {

constexpr unsigned kBlockThreads = 256;
constexpr unsigned kThreads = 2048;  // every pair of 32 edge values, then as many random ones
constexpr unsigned kOperands = 4;

enum Pool { i16, i32, i64, f16, bf16, f32, f64, f16x2, bf16x2, small, moderate, kPools };

// Values are 64 bits each, at [(pool * kOperands + operand) * kThreads + thread].
constexpr unsigned kInputs = kPools * kOperands * kThreads;

}  // namespace gpulab::conformance
