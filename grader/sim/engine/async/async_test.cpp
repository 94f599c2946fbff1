// The verdicts due to the kernels of testing/hopper.cu.
#include "sim/engine/async/tensor_map.h"
#include "sim/engine/ops/float_formats.h"
#include "sim/engine/testing/kernel_test.h"
#include "sim/engine/testing/mistakes.h"
#include "sim/memory/memory_state.h"

namespace gpulab::sim::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

auto Says(const std::string& words) { return Contains(Field(&Finding::message, HasSubstr(words))); }

// Its parameter is the number of workers, or 0 for the careful run alone.
class AsyncWork : public ::testing::TestWithParam<unsigned> {
 protected:
  static constexpr std::size_t kBlocks = 3;
  static constexpr std::size_t kPass = 64;
  static constexpr std::size_t kDepth = 300;  // no multiple of a stage's

  AsyncWork() {
    rig_.options.threads = std::max(GetParam(), 1U);
    rig_.options.may_speculate = GetParam() != 0;
  }

  const std::vector<Finding>& run(const std::string& kernel, Mistake mistake, const Shape& shape,
                                  std::size_t count) {
    std::vector<int> counting(count);
    std::iota(counting.begin(), counting.end(), 0);
    out_ = rig_.upload(std::vector<int>(count));
    result_ = rig_.launch(kernel, shape, mistake, rig_.upload(counting), out_);
    return rig_.findings.all();
  }
  static Shape in_pairs(std::uint32_t blocks) { return {{blocks}, {kPass}, 0, Dim3{2}}; }
  const std::vector<Finding>& load(Mistake mistake) {
    return run("reverse_loaded", mistake, threads(kPass, kBlocks), kBlocks * 4 * kPass);
  }
  const std::vector<Finding>& store(Mistake mistake) {
    return run("reverse_stored", mistake, threads(kPass, kBlocks), kBlocks * 4 * kPass);
  }
  void expect_reversed() {
    const std::vector<int> out = rig_.download(out_);
    for (std::size_t i = 0; i < out.size(); ++i) ASSERT_EQ(out[i], i ^ (kPass - 1));
  }
  bool was_speculated_if_allowed() const {
    return (result_.speculative_workers != 0) == (GetParam() != 0);
  }

  static int factor(std::size_t line, std::size_t k) {
    return static_cast<int>((line * 5 + k * k) % 7) - 3;
  }

  TensorMap map_of_factor(std::uint32_t lines, std::uint32_t box_lines) {
    constexpr std::size_t kStride = kDepth + 4;
    std::vector<std::uint16_t> halves(lines * kStride);
    for (std::size_t i = 0; i < halves.size(); ++i) {
      halves[i] = narrow_float<5, 10>(static_cast<float>(factor(i / kStride, i % kStride)), {});
    }
    return {.address = rig_.upload(halves),
            .sizes = {kDepth, lines},
            .strides = {2 * kStride},
            .box = {64, box_lines},
            .steps = {1, 1},
            .rank = 2,
            .type = TensorMap::Type::f16,
            .swizzle_bytes = 128};
  }

  const std::vector<Finding>& multiply(Mistake mistake, void (*spoil)(TensorMap&) = nullptr) {
    TensorMap a = map_of_factor(kBlocks * 64, 64);
    if (spoil != nullptr) spoil(a);
    out_ = rig_.unset<float>(kBlocks * 64 * 16);
    result_ = rig_.launch("multiply_staged", {{kBlocks}, {256}, std::size_t{2} * 80 * 128}, mistake,
                          a, map_of_factor(16, 16), out_, 5);
    rig_.download(out_);
    return rig_.findings.all();
  }

  Rig rig_{text_of(PTX_FOLDER "/hopper.ptx")};
  Address out_ = 0;
  LaunchResult result_;
};
INSTANTIATE_TEST_SUITE_P(Workers, AsyncWork, ::testing::Values(0, 2));

TEST_P(AsyncWork, ALoadThatIsWaitedForIsClean) {
  EXPECT_THAT(load(Mistake::none), IsEmpty());
  EXPECT_TRUE(was_speculated_if_allowed());
  expect_reversed();
}

TEST_P(AsyncWork, ABlockBarrierIsNoWaitForALoad) {
  EXPECT_THAT(load(Mistake::no_wait), IsError(Kind::race, {"LOAD(", "= tile["}));
}

TEST_P(AsyncWork, OneThreadsWaitDoesNotServeTheOthers) {
  EXPECT_THAT(load(Mistake::only_first_waits), IsError(Kind::race, {"LOAD(", "= tile["}));
}

TEST_P(AsyncWork, NamesAStoreToTheDestinationOfALoad) {
  EXPECT_THAT(load(Mistake::overwrites), IsError(Kind::race, {"LOAD(", "tile[3] = 0"}));
}

TEST_P(AsyncWork, NamesBytesThatNeverCome) {
  EXPECT_THAT(load(Mistake::more_bytes), AllOf(IsError(Kind::hang, {}), Says("16 more bytes")));
}

TEST_P(AsyncWork, NamesBytesThatWereNotAnnounced) {
  EXPECT_THAT(load(Mistake::fewer_bytes), AllOf(IsError(Kind::hang, {}), Says("16 copied bytes")));
}

TEST_P(AsyncWork, NamesAnArrivalThatNeverComes) {
  EXPECT_THAT(load(Mistake::fewer_arrivals),
              AllOf(IsError(Kind::hang, {}), Says("1 more arrival")));
}

TEST_P(AsyncWork, NamesAnArrivalTooMany) {
  EXPECT_THAT(load(Mistake::more_arrivals), IsError(Kind::barrier, {"mbarrier.arrive.shared"}));
}

TEST_P(AsyncWork, NamesABarrierThatWasNeverInitialised) {
  EXPECT_THAT(load(Mistake::no_start), AllOf(IsError(Kind::uninitialized, {}), Says("`full`")));
}

TEST_P(AsyncWork, NamesASizeThatIsNoMultipleOf16) {
  EXPECT_THAT(load(Mistake::odd_size),
              AllOf(IsError(Kind::misaligned, {"LOAD("}), Says("264 bytes")));
}

TEST_P(AsyncWork, NamesAnAddressThatIsNotAligned) {
  EXPECT_THAT(load(Mistake::odd_address),
              AllOf(IsError(Kind::misaligned, {"LOAD("}), Says("byte 4 of")));
}

TEST_P(AsyncWork, NamesALoadPastTheEnd) {
  EXPECT_THAT(load(Mistake::past_the_end), IsError(Kind::out_of_bounds, {"LOAD("}));
}

TEST_P(AsyncWork, MindsALoadThatIsRoundedUpOnlyIfTheRestIsUsed) {
  EXPECT_THAT(run("load_rounded_up", Mistake::none, threads(1), 3), IsEmpty());
  run("load_rounded_up", Mistake::past_the_end, threads(1), 3);
  EXPECT_THAT(rig_.findings.all(), IsError(Kind::out_of_bounds, {"LOAD("}));
}

TEST_P(AsyncWork, AStoreThatIsWaitedForIsClean) {
  EXPECT_THAT(store(Mistake::none), IsEmpty());
  EXPECT_TRUE(was_speculated_if_allowed());
  expect_reversed();
}

TEST_P(AsyncWork, NamesASourceThatIsRefilledWithNoWait) {
  EXPECT_THAT(store(Mistake::no_wait), IsError(Kind::race, {"STORE(", "] = in["}));
}

TEST_P(AsyncWork, NamesASourceThatOthersRefillDuringTheWait) {
  EXPECT_THAT(store(Mistake::only_first_waits), IsError(Kind::race, {"STORE(", "] = in["}));
}

TEST_P(AsyncWork, NamesAStoreThatStartsBeforeItsSourceIsFilled) {
  EXPECT_THAT(store(Mistake::no_barrier), IsError(Kind::race, {"STORE(", "] = in["}));
}

TEST_P(AsyncWork, NamesAMissingProxyFence) {
  EXPECT_THAT(store(Mistake::no_fence),
              AllOf(IsError(Kind::race, {"STORE(", "] = in["}), Says("may not see")));
}

TEST_P(AsyncWork, NamesAStorePastTheEnd) {
  EXPECT_THAT(store(Mistake::past_the_end), IsError(Kind::out_of_bounds, {"STORE("}));
}

TEST_P(AsyncWork, OnlyAWholeWaitLetsAStoreBeReadBack) {
  EXPECT_THAT(run("store_and_read_back", Mistake::none, threads(kPass), 2 * kPass), IsEmpty());
  EXPECT_THAT(run("store_and_read_back", Mistake::no_wait, threads(kPass), 2 * kPass),
              IsError(Kind::race, {"STORE(", "= out["}));
}

TEST_P(AsyncWork, APipelineOfProductsIsCleanAndRight) {
  EXPECT_THAT(multiply(Mistake::none), IsEmpty());

  EXPECT_TRUE(was_speculated_if_allowed());
  const std::vector<float> c = rig_.download<float>(out_);
  for (std::size_t i = 0; i < c.size(); ++i) {
    int sum = 0;
    for (std::size_t k = 0; k < kDepth; ++k) sum += factor(i / 16, k) * factor(i % 16, k);
    ASSERT_EQ(c[i], sum) << i;
  }
}

TEST_P(AsyncWork, NamesASumThatIsReadBeforeItsGroupEnds) {
  EXPECT_THAT(multiply(Mistake::keeps_a_group),
              AllOf(IsError(Kind::race, {"= d[i]"}), Says("accumulator")));
}

TEST_P(AsyncWork, NamesAStageThatIsHandedBackTooEarly) {
  EXPECT_THAT(multiply(Mistake::early_release), Contains(Field(&Finding::kind, Kind::race)));
}

TEST_P(AsyncWork, NamesWarpsThatMultiplyWithoutWaitingForTheirStage) {
  EXPECT_THAT(multiply(Mistake::no_barrier), Contains(Field(&Finding::kind, Kind::race)));
}

TEST_P(AsyncWork, NamesAWarpThatMultipliesAlone) {
  EXPECT_THAT(multiply(Mistake::lone_warp),
              AllOf(IsError(Kind::barrier, {"wait_group"}), Says("only 32")));
}

TEST_P(AsyncWork, NamesAFactorThatWasNeverLoaded) {
  EXPECT_THAT(multiply(Mistake::unset_column), IsError(Kind::uninitialized, {"= d[i]"}));
}

TEST_P(AsyncWork, NamesADescriptorWhoseStrideLeavesTheArray) {
  EXPECT_THAT(multiply(Mistake::past_the_end),
              Contains(Field(&Finding::kind, Kind::out_of_bounds)));
}

TEST_P(AsyncWork, NamesADescriptorOfNoArray) {
  EXPECT_THAT(multiply(Mistake::bad_descriptor),
              AllOf(IsError(Kind::out_of_bounds, {}), Says("no array")));
}

TEST_P(AsyncWork, NamesAMapThatWasNeverEncoded) {
  EXPECT_THAT(multiply(Mistake::none, [](TensorMap& map) { map = {.mark = 0}; }),
              AllOf(IsError(Kind::api_error, {}), Says("no tensor map")));
}

TEST_P(AsyncWork, NamesAMapThatIsLargerThanItsArray) {
  EXPECT_THAT(multiply(Mistake::none, [](TensorMap& map) { map.strides[0] += 16; }),
              IsError(Kind::out_of_bounds, {}));
}

TEST_P(AsyncWork, BarriersOfTheWholeBlockOrderItsStages) {
  rig_.options.order_seed = 3;  // which only a run in lockstep may ignore

  EXPECT_THAT(run("reverse_in_stages", Mistake::none, threads(kPass, kBlocks), kBlocks * 4 * kPass),
              IsEmpty());
  EXPECT_TRUE(was_speculated_if_allowed());
  expect_reversed();
}

TEST_P(AsyncWork, NamesEachMissingStepOfAPipeline) {
  for (const Mistake mistake :
       {Mistake::no_barrier, Mistake::keeps_a_group, Mistake::no_wait, Mistake::early_release}) {
    rig_.findings = {};
    rig_.memory.state().origins = {};
    EXPECT_THAT(run("reverse_in_stages", mistake, threads(kPass), 4 * kPass),
                Contains(Field(&Finding::severity, Severity::error)))
        << static_cast<int>(mistake);
  }
}

TEST_P(AsyncWork, AMulticastReachesBothBlocks) {
  EXPECT_THAT(run("reverse_multicast", Mistake::none, in_pairs(4), 16 * kPass), IsEmpty());
  expect_reversed();
}

TEST_P(AsyncWork, NamesAMulticastOverATileThatTheOtherBlockStillReads) {
  EXPECT_THAT(run("reverse_multicast", Mistake::early_release, in_pairs(2), 8 * kPass),
              Contains(Field(&Finding::kind, Kind::race)));
}

TEST_P(AsyncWork, BlocksStoreCopyAndAddIntoEachOther) {
  EXPECT_THAT(run("exchange", Mistake::none, in_pairs(2), 2 * kPass), IsEmpty());

  const std::vector<int> out = rig_.download(out_);
  for (std::size_t i = 0; i < out.size(); ++i) {
    ASSERT_EQ(out[i], 2 * (i ^ kPass) + 2016 + (i < kPass ? kPass * kPass : 0));
  }
}

TEST_P(AsyncWork, TheClustersBarrierIsNoWaitForAsynchronousStores) {
  EXPECT_THAT(run("exchange", Mistake::no_wait, in_pairs(2), 2 * kPass),
              IsError(Kind::race, {"stored[t] +"}));
}

TEST(TensorMap, IsRefusedWhereTheCardsDriverRefusesIt) {
  const auto is_refused = [](auto change) {
    TensorMap map{.sizes = {300, 300},
                  .strides = {1200},
                  .box = {16, 8},
                  .steps = {1, 1},
                  .rank = 2,
                  .type = TensorMap::Type::s32};
    change(map);
    return map.flaw() != nullptr;
  };

  EXPECT_FALSE(is_refused([](TensorMap& map) { map.strides[0] = 0; }));
  EXPECT_FALSE(is_refused([](TensorMap& map) { map.sizes = {4, 2}; }));
  EXPECT_FALSE(is_refused([](TensorMap& map) { map.box = {256, 228}; }));
  EXPECT_TRUE(is_refused([](TensorMap& map) { map.box = {256, 229}; }));
  EXPECT_TRUE(is_refused([](TensorMap& map) { map.address = 4; }));
  EXPECT_TRUE(is_refused([](TensorMap& map) { map.sizes[0] = 0; }));
  EXPECT_TRUE(is_refused([](TensorMap& map) { map.steps[0] = 0; }));
  EXPECT_TRUE(is_refused([](TensorMap& map) { map.steps[1] = 9; }));
  EXPECT_TRUE(is_refused([](TensorMap& map) { map.swizzle_bytes = 32; }));
  EXPECT_TRUE(is_refused([](TensorMap& map) { map.fills_with_nan = 1; }));
}

}  // namespace
}  // namespace gpulab::sim::testing
