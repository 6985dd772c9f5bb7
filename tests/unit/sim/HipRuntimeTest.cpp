#include "plugins/amd/runtime/HipRuntime.h"
#include "tests/unit/sim/StandInHip.h"

#include <gmock/gmock.h>

namespace prong::amd {
namespace {

using namespace testing;

auto fails(prong_error_kind kind, const std::string &words) {
  return Throws<sdk::Error>(AllOf(Field(&sdk::Error::kind, kind), Field(&sdk::Error::message, HasSubstr(words))));
}

auto runsOutOf(const std::string &resource, uint64_t needed, uint64_t limit) {
  return Throws<sdk::Error>(AllOf(Field(&sdk::Error::resource, resource), Field(&sdk::Error::needed, needed),
                                  Field(&sdk::Error::limit, limit)));
}

class HipRuntimeTest : public Test {
protected:
  HipRuntimeTest() {
    library = {};
    scale.name = scale.plan.entry = "scale";
    scale.target = {"hip", "gfx942", 64};
    scale.signature = {{"values", "f32"}, {"factor", "i32", PRONG_ARGUMENT_I32}};
    scale.plan.parameters = {sdk::LaunchPlan::argument(0), sdk::LaunchPlan::argument(1)};
    scale.plan.threadsPerBlock = 256;
    scale.sections["hsaco"] = "hsaco scale";
  }

  /// No test leaves anything behind, not even a failure for PyTorch to find.
  void TearDown() override {
    EXPECT_THAT((std::array{library.liveHandles, library.captureMode, library.lastError}), Each(0));
  }

  void launch(sdk::Kernel &kernel, uint64_t values, uint32_t programs) {
    const std::array<prong_argument, 2> given{{{values, 0, 0, PRONG_ARGUMENT_POINTER}, {5, 0, 0, PRONG_ARGUMENT_I32}}};
    kernel.launch({sizeof(prong_launch), {programs, 2, 3}, this, given.data(), given.size()});
  }

  void loadAndLaunch(uint64_t values = 0, uint32_t programs = 1) { launch(*runtime.load(0, scale), values, programs); }

  StandInHip &library = standInHip();
  sdk::PluginContext context{nullptr, {{"hip", std::string(STAND_IN_HIP)}}};
  HipRuntime runtime{context};
  sdk::Artifact scale;
};

TEST_F(HipRuntimeTest, SaysWhatIsMissing) {
  const auto describe = [&] { runtime.describeDevice(2); };
  context.options["hip"] = std::string("libprong_no_such_hip.so");
  EXPECT_THAT(describe, fails(PRONG_ERROR_UNAVAILABLE, "there is no HIP runtime: libprong_no_such_hip.so"));
  context.options["hip"] = std::string("libm.so.6");
  EXPECT_THAT(describe, fails(PRONG_ERROR_UNAVAILABLE, "HIP has no function hipInit"));
  context.options["hip"] = std::string(STAND_IN_HIP);
  const auto devices = std::exchange(library.devices, {});
  EXPECT_THAT(describe, fails(PRONG_ERROR_UNAVAILABLE, "cannot start: it failed (hipErrorNoDevice)"));
  library.devices = devices;
  EXPECT_THAT(describe, fails(PRONG_ERROR_UNAVAILABLE, "there is no hip device 2: HIP has 2"));
}

TEST_F(HipRuntimeTest, FindsTheLibraryThatTheProcessHasAndItsCurrentDevice) {
  context.options["hip"] = std::string();
  library.currentDevice = 1;
  EXPECT_EQ(runtime.describeDevice(PRONG_CURRENT_DEVICE).target, (sdk::Target{"hip", "gfx1100", 32}));
  const sdk::DeviceInfo first = runtime.describeDevice(0);
  EXPECT_EQ(first.target, scale.target);
  EXPECT_EQ(first.name, "Stand-in");
  EXPECT_EQ(first.properties.get<int64_t>("total_memory"), int64_t{192} << 30);
  EXPECT_EQ(first.properties.get<int64_t>("multiprocessor_count"), 304);
}

TEST_F(HipRuntimeTest, RefusesCodeThatItCannotRun) {
  EXPECT_THAT([&] { runtime.load(1, scale); }, fails(PRONG_ERROR_UNSUPPORTED, "gfx942, and hip device 1 is gfx1100"));
  scale.sections["hsaco"] = "cubin";
  EXPECT_THAT([&] { loadAndLaunch(); }, fails(PRONG_ERROR_BAD_INPUT, "hipModuleLoadData"));
  scale.sections["hsaco"] = "hsaco shift";
  EXPECT_THAT([&] { loadAndLaunch(); }, fails(PRONG_ERROR_BAD_INPUT, "hipModuleGetFunction"));
}

TEST_F(HipRuntimeTest, RepeatedLaunchTakesTwoCalls) {
  scale.plan.programsPerBlock = 8;
  scale.plan.sharedBytes = 4096;
  const uint64_t values = runtime.allocate(0, 16);
  const auto kernel = runtime.load(0, scale);
  EXPECT_EQ(kernel->properties(), (sdk::Properties{{"registers", 96}, {"spills", 5}, {"max_threads", 256}}));
  launch(*kernel, values, 1);
  library.calls.clear();
  launch(*kernel, values, 33);
  EXPECT_THAT(library.calls, ElementsAre("hipGetDevice", "hipModuleLaunchKernel"));
  EXPECT_THAT(library.launches.back(),
              FieldsAre(ElementsAre(5, 2, 3), ElementsAre(256, 1, 1), 4096, this, 0, false, values, 5));
}

TEST_F(HipRuntimeTest, LeavesTheCallersDeviceCurrentAndItsCaptureWhole) {
  library.currentDevice = 1;
  library.isCapturing = true;
  const uint64_t values = runtime.allocate(0, 16);
  loadAndLaunch(values);
  runtime.deallocate(0, values);
  EXPECT_EQ(library.launches.at(0).device, 0);
  EXPECT_EQ(library.currentDevice, 1);
  EXPECT_THAT(library.memory, IsEmpty());
}

TEST_F(HipRuntimeTest, LimitsComeWithTheirNumbers) {
  EXPECT_THAT([&] { loadAndLaunch(0, 1 << 24); }, runsOutOf("blocks on axis 0", 1 << 24, (1 << 24) - 1));
  scale.plan.cooperative = true;
  loadAndLaunch(0, 400);
  EXPECT_TRUE(library.launches.at(0).isCooperative);
  EXPECT_THAT([&] { loadAndLaunch(0, 500); }, runsOutOf("resident blocks", 3000, 2432));
  scale.plan.sharedBytes = 65537;
  EXPECT_THAT([&] { loadAndLaunch(); }, runsOutOf("shared memory", 65537, 65536));
  EXPECT_THAT([&] { runtime.allocate(0, 1 << 30); }, fails(PRONG_ERROR_OUT_OF_RESOURCES, "hipMalloc"));
}

TEST_F(HipRuntimeTest, NamesAnArgumentThatTheDeviceCannotReach) {
  const auto local = reinterpret_cast<uintptr_t>(this), end = runtime.allocate(0, 16) + 16;
  EXPECT_THAT([&] { loadAndLaunch(local); }, fails(PRONG_ERROR_BAD_INPUT, "argument 'values' points to memory"));
  loadAndLaunch(end);
  library.reachesPageableMemory = true;
  loadAndLaunch(local);
  EXPECT_THAT(library.launches, SizeIs(2));
}

TEST_F(HipRuntimeTest, CopiesTimesAndReportsFaults) {
  std::string text = "abc", back = "---";
  const uint64_t address = runtime.allocate(1, 3);
  runtime.copyToDevice(1, address, std::as_bytes(std::span(text)));
  runtime.copyFromDevice(1, std::as_writable_bytes(std::span(back)), address);
  EXPECT_EQ(back, text);

  const auto before = runtime.recordEvent(0, this);
  loadAndLaunch();
  EXPECT_DOUBLE_EQ(runtime.recordEvent(0, this)->secondsSince(*before), 0.00025);
  library.pendingFault = 700;
  EXPECT_THAT([&] { runtime.synchronize(0, this); }, fails(PRONG_ERROR_KERNEL_FAULT, "hipStreamSynchronize"));
}

} // namespace
} // namespace prong::amd
