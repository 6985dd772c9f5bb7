#include "plugins/nvidia/runtime/CudaRuntime.h"
#include "tests/unit/sim/StandInDriver.h"

#include <gmock/gmock.h>

namespace prong::nvidia {
namespace {

using sdk::LaunchPlan;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

template <typename Body>
sdk::Error errorOf(Body body) {
  try {
    body();
  } catch (const sdk::Error &error) {
    return error;
  }
  return sdk::Error::pluginFault("there was no error");
}

/// The kernel is `add(pointer x, i32 n)`.
class CudaRuntimeTest : public testing::Test {
protected:
  CudaRuntimeTest() { cuda = {}; }
  ~CudaRuntimeTest() override {
    EXPECT_EQ(cuda.loadedModules, 0);
    EXPECT_EQ(cuda.events, 0);
    EXPECT_EQ(cuda.captureMode, 0);
  }

  std::unique_ptr<sdk::Kernel> load(int device = 0) {
    cuda.parameterCount = artifact.plan.parameters.size();
    return runtime.load(device, artifact);
  }

  void launch(sdk::Kernel &kernel, uint64_t x = 0, uint32_t width = 10, uint32_t height = 1) {
    const std::array<prong_argument, 2> arguments{{{x, 0, 0, PRONG_ARGUMENT_POINTER}, {72, 0, 0, PRONG_ARGUMENT_I32}}};
    kernel.launch({sizeof(prong_launch), {width, height, 1}, &stream, arguments.data(), arguments.size()});
  }

  StandInDriver &cuda = standInDriver();
  sdk::PluginContext context{nullptr, {{"driver", std::string(STAND_IN_DRIVER)}}};
  CudaRuntime runtime{context};
  int stream = 0;
  sdk::Artifact artifact{.plan = {.entry = "add",
                                  .parameters = {LaunchPlan::argument(0), LaunchPlan::argument(1)},
                                  .threadsPerBlock = 128},
                         .sections = {{"cubin", "ELFadd"}},
                         .name = "add",
                         .target = {"cuda", "sm_90a", 32},
                         .signature = {{"x", "bf16"}, {"n", "i32", PRONG_ARGUMENT_I32}}};
};

TEST_F(CudaRuntimeTest, MissingDriverOrDeviceIsUnavailable) {
  const auto expectUnavailable = [&](const char *words, int device = 0) {
    const sdk::Error error = errorOf([&] { runtime.describeDevice(device); });
    EXPECT_EQ(error.kind, PRONG_ERROR_UNAVAILABLE);
    EXPECT_THAT(error.message, HasSubstr(words));
  };
  context.options["driver"] = std::string("libprong_no_such_driver.so");
  expectUnavailable("there is no NVIDIA driver: libprong_no_such_driver.so");
  context.options["driver"] = std::string("libm.so.6");
  expectUnavailable("has no function cuGetErrorName");
  context.options["driver"] = std::string(STAND_IN_DRIVER);
  cuda.failures["cuInit"] = 100;
  expectUnavailable("cannot start: a planted error (CUDA_ERROR_PLANTED)");
  cuda = {.deviceCount = 0};
  expectUnavailable("finds no device");
  cuda = {};
  expectUnavailable("there is no cuda device 2: the driver has 2", 2);
}

TEST_F(CudaRuntimeTest, DescribesTheCurrentDeviceWithoutMakingAContext) {
  sdk::DeviceInfo info = runtime.describeDevice(PRONG_CURRENT_DEVICE);
  EXPECT_EQ(info.target, (sdk::Target{"cuda", "sm_90a", 32}));
  EXPECT_EQ(info.properties.get<int64_t>("multiprocessor_count"), 132);
  EXPECT_THAT(cuda.contexts, IsEmpty());

  cuda.contexts = {&cuda.primaryContexts[1]};
  cuda.deviceAttributes = {{75, 8}, {76, 6}};
  info = runtime.describeDevice(PRONG_CURRENT_DEVICE);
  EXPECT_EQ(info.index, 1);
  EXPECT_EQ(info.name, "Stand-in 1");
  EXPECT_EQ(info.target->arch, "sm_86");
}

TEST_F(CudaRuntimeTest, RefusesAnotherArchitecture) {
  cuda.deviceAttributes[76] = 1;
  for (const char *arch : {"sm_80", "sm_90a", "sm_92", "sm_100"}) {
    artifact.target.arch = arch;
    EXPECT_THAT(errorOf([&] { load(); }).message, HasSubstr(std::string(arch) + ", and cuda device 0 is sm_91a"));
  }
  artifact.target.arch = "sm_90";
  EXPECT_NO_THROW(load());
}

TEST_F(CudaRuntimeTest, LaunchFollowsThePlanInTwoCalls) {
  artifact.plan.programsPerBlock = 4;
  artifact.plan.sharedBytes = 100000;
  const auto kernel = load();
  EXPECT_EQ(kernel->properties(), (sdk::Properties{{"registers", 40}, {"spills", 6}, {"max_threads", 512}}));
  const uint64_t x = runtime.allocate(0, 64);
  launch(*kernel, x);
  cuda.calls.clear();
  launch(*kernel, x, 10, 3);
  EXPECT_THAT(cuda.calls, ElementsAre("cuCtxGetCurrent", "cuLaunchKernelEx"));
  const StandInDriver::Launch &made = cuda.launches.back();
  EXPECT_THAT(made.grid, ElementsAre(3, 3, 1));
  EXPECT_EQ(made.threads, 128);
  EXPECT_EQ(made.sharedBytes, 100000);
  EXPECT_EQ(made.stream, &stream);
  EXPECT_THAT(made.parameters, ElementsAre(x, 72));
}

TEST_F(CudaRuntimeTest, UsesTheCallersContextOnlyOnItsDevice) {
  StandInDriver::Context own{1};
  const auto kernel = load(1);
  EXPECT_THAT(cuda.contexts, ElementsAre(&cuda.primaryContexts[1]));
  for (StandInDriver::Context *callers : {&own, cuda.primaryContexts.data(), &own}) {
    cuda.contexts = {callers};
    launch(*kernel);
    EXPECT_EQ(cuda.launches.back().context, callers == &own ? &own : &cuda.primaryContexts[1]);
    EXPECT_THAT(cuda.contexts, ElementsAre(callers));
  }
  EXPECT_EQ(cuda.loadedModules, 2);
}

TEST_F(CudaRuntimeTest, ClustersCooperationAndPersistence) {
  artifact.plan.persistent = true;
  launch(*load(), 0, 100000);
  EXPECT_THAT(cuda.launches.back().grid, ElementsAre(132 * 16, 1, 1));

  artifact.plan.blocksPerCluster = 16;
  artifact.plan.cooperative = true;
  launch(*load(), 0, 100000);
  EXPECT_THAT(cuda.launches.back().grid, ElementsAre(128, 1, 1));
  EXPECT_THAT(cuda.launches.back().attributes, ElementsAre(Pair(2, 1), Pair(4, 16)));
  EXPECT_EQ(cuda.functionAttributes[14], 1);
}

TEST_F(CudaRuntimeTest, OutOfResourcesGivesTheNumbers) {
  const auto expectOut = [&](const char *resource, uint64_t needed, uint64_t limit, uint32_t height) {
    const sdk::Error error = errorOf([&] { launch(*load(), 0, 10, height); });
    EXPECT_EQ(error.kind, PRONG_ERROR_OUT_OF_RESOURCES);
    EXPECT_EQ(std::tie(error.resource, error.needed, error.limit), std::tuple(resource, needed, limit));
  };
  expectOut("blocks on axis 1", 70000, 65535, 70000);
  artifact.plan.cooperative = true;
  cuda.failures["cuLaunchKernelEx"] = 720;
  expectOut("resident blocks", 10000, 2112, 1000);
  artifact.plan.threadsPerBlock = 1024;
  expectOut("threads", 1024, 512, 1);
  artifact.plan.sharedBytes = 300000;
  expectOut("shared memory", 300000, 232448, 1);
}

TEST_F(CudaRuntimeTest, BadCubinsAndFaultsHaveTheirKinds) {
  cuda.failures["cuStreamSynchronize"] = 700;
  EXPECT_EQ(errorOf([&] { runtime.synchronize(0, nullptr); }).kind, PRONG_ERROR_KERNEL_FAULT);
  for (const char *cubin : {"text", "ELFother"}) {
    artifact.sections["cubin"] = cubin;
    EXPECT_EQ(errorOf([&] { load(); }).kind, PRONG_ERROR_BAD_INPUT);
  }
}

TEST_F(CudaRuntimeTest, HostPointerIsNamedUnlessTheDeviceReachesIt) {
  const auto onHost = reinterpret_cast<uintptr_t>(&cuda);
  EXPECT_THAT(errorOf([&] { launch(*load(), onHost); }).message,
              HasSubstr("argument 'x' points to memory that cuda device 0 cannot reach"));
  EXPECT_THAT(cuda.launches, IsEmpty());
  EXPECT_NO_THROW(launch(*load(), runtime.allocate(0, 64) + 64));
  cuda.deviceAttributes[88] = 1;
  EXPECT_NO_THROW(launch(*load(), onHost));
}

TEST_F(CudaRuntimeTest, LoadsAndLaunchesWithScratchDuringCapture) {
  artifact.plan.parameters = {LaunchPlan::scratch()};
  artifact.plan.scratchBytesPerBlock = 100;
  artifact.plan.scratchAlignment = 1024;
  cuda.capturing = true;
  const auto kernel = load();
  cuda.calls.clear();
  launch(*kernel);
  EXPECT_THAT(cuda.calls, ElementsAre("cuCtxGetCurrent", "cuMemAllocAsync", "cuLaunchKernelEx", "cuMemFreeAsync"));
  EXPECT_NE(cuda.launches.back().parameters[0], 0);
  EXPECT_EQ(cuda.launches.back().parameters[0] % 1024, 0);
  EXPECT_THAT(cuda.allocations, IsEmpty());
}

TEST_F(CudaRuntimeTest, TensorMapsArePassedByValue) {
  artifact.plan.parameters = {LaunchPlan::tensorMap(0)};
  artifact.plan.tensorMaps = {{.element_bytes = 2,
                               .rank = 2,
                               .swizzle_bytes = 128,
                               .fills_nan = 1,
                               .box = {64, 8},
                               .shape = {LaunchPlan::constant(70), LaunchPlan::constant(5)},
                               .strides = {LaunchPlan::constant(1), LaunchPlan::argument(1)}}};
  const uint64_t x = runtime.allocate(0, 720);
  launch(*load(), x);
  EXPECT_THAT(cuda.launches.back().parameters, ElementsAre(x));
  EXPECT_THAT(cuda.tensorMaps.back(),
              testing::FieldsAre(9, 3, 1, ElementsAre(70, 5), ElementsAre(144), ElementsAre(64, 8)));

  artifact.plan.tensorMaps[0].strides[1] = LaunchPlan::constant(70);
  launch(*load(), x);
  EXPECT_THAT(cuda.launches, testing::SizeIs(2));
  EXPECT_THAT(cuda.tensorMaps, testing::SizeIs(1)) << "a stride of 140 bytes leaves the map blank";

  artifact.plan.tensorMaps[0].shape[0] = LaunchPlan::constant(0);
  EXPECT_THAT(errorOf([&] { launch(*load(), x); }).message, HasSubstr("sizes from 1 to 2^32, and has 0"));
}

TEST_F(CudaRuntimeTest, MemoryAndEvents) {
  const std::array<std::byte, 2> sent{std::byte{1}, std::byte{2}};
  std::array<std::byte, 2> received{};
  const uint64_t address = runtime.allocate(1, 2);
  runtime.copyToDevice(1, address, sent);
  runtime.copyFromDevice(1, received, address);
  runtime.deallocate(1, address);
  EXPECT_EQ(received, sent);
  EXPECT_THAT(cuda.allocations, IsEmpty());

  const auto start = runtime.recordEvent(0, &stream);
  launch(*load());
  EXPECT_DOUBLE_EQ(runtime.recordEvent(0, &stream)->secondsSince(*start), 0.002);
}

} // namespace
} // namespace prong::nvidia
