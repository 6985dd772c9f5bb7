// The host time of one launch through the C API. On a GPU of NVIDIA's, also that of the driver's own call.
//
//     prong_launch_from_c add.ttir cpu
//     prong_launch_from_c add.ttir cuda [DRIVER_LIBRARY]

#include "plugins/nvidia/runtime/DriverApi.h"
#include "prong/prong.h"
#include "prong/sdk/Artifact.h"
#include "prong/sdk/EvaluatePlan.h"

#include <chrono>
#include <fstream>
#include <iostream>

#include <dlfcn.h>

using namespace prong;

namespace {

void check(prong_error *error) {
  if (error)
    throw std::runtime_error(prong_error_get_text(error));
}

/// The best of many runs, each too short to fill a GPU's queue.
template <typename Launch>
double microseconds(prong_device *device, Launch launch) {
  constexpr int kRuns = 500, kLaunches = 200;
  auto best = std::chrono::duration<double, std::micro>::max();
  for (int run = 0; run < kRuns; ++run) {
    check(prong_device_synchronize(device, nullptr));
    auto start = std::chrono::steady_clock::now();
    for (int count = 0; count < kLaunches; ++count)
      launch();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count() / kLaunches;
}

/// A function of the driver that throws unless it gives 0.
template <typename... Parameters>
auto driverFunction(void *driver, const char *name) {
  return [name, function = reinterpret_cast<int (*)(Parameters...)>(dlsym(driver, name))](Parameters... arguments) {
    if (function(arguments...) != 0)
      throw std::runtime_error(std::string(name) + " failed");
  };
}

double timeDriver(const char *library, prong_device *device, const sdk::Artifact &artifact,
                  const prong_launch &launch) {
  using Config = nvidia::cuda::LaunchConfig;
  void *driver = dlopen(library, RTLD_NOW), *module = nullptr, *function = nullptr;
  driverFunction<void **, const void *>(driver, "cuModuleLoadData")(&module, artifact.sections.at("cubin").c_str());
  driverFunction<void **, void *, const char *>(driver, "cuModuleGetFunction")(&function, module,
                                                                               artifact.plan.entry.c_str());
  auto launchKernel = driverFunction<const Config *, void *, void **, void **>(driver, "cuLaunchKernelEx");
  const Config config{.grid = {1, 1, 1},
                      .block = {artifact.plan.threadsPerBlock, 1, 1},
                      .sharedBytes = static_cast<unsigned>(artifact.plan.sharedBytes)};
  sdk::LaunchResources none;
  sdk::LaunchFrame frame;
  sdk::evaluatePlan(artifact.plan, launch, none, frame);
  return microseconds(device, [&] { launchKernel(&config, function, frame.pointers.data(), nullptr); });
}

void measure(const char *file, const char *target, const char *library) {
  std::string source;
  std::getline(std::ifstream(file), source, '\0');
  sdk::AbiStorage storage;
  sdk::Properties defaults{{"driver", std::string(library)}};
  prong_host_config config{.size = sizeof config, .option_defaults = sdk::toAbi(defaults, storage)};
  prong_compile_job job{sizeof job, sdk::toAbi(std::string_view(source)), file, target};
  prong_host *host = nullptr;
  prong_artifact *compiled = nullptr;
  prong_device *device = nullptr;
  prong_kernel *kernel = nullptr;
  uint64_t array = 0;
  check(prong_host_create(&config, &host));
  check(prong_compile(host, &job, &compiled));
  sdk::Artifact artifact = sdk::fromAbi(prong_artifact_get_info(compiled));
  check(prong_device_open(host, artifact.binary.c_str(), 0, &device));
  check(prong_kernel_load(device, compiled, &kernel));
  std::array<float, 128> zeros{};
  check(prong_device_allocate(device, sizeof zeros, &array));
  check(prong_device_write(device, array, zeros.data(), sizeof zeros));

  prong_argument pointer{.bits = array, .type = PRONG_ARGUMENT_POINTER};
  std::array arguments{pointer, pointer, pointer, prong_argument{.bits = zeros.size(), .type = PRONG_ARGUMENT_I32}};
  prong_launch launch{sizeof launch, {1, 1, 1}, nullptr, arguments.data(), arguments.size()};
  auto timeProng = [&] { return microseconds(device, [&] { check(prong_kernel_launch(kernel, &launch)); }); };
  // Before and after the driver, as whichever comes first finds the clocks low.
  double ours = timeProng(), raw = artifact.binary == "cubin" ? timeDriver(library, device, artifact, launch) : 0;
  ours = std::min(ours, timeProng());
  std::cout << "prong_kernel_launch on " << target << ": " << ours << " us\n";
  if (raw > 0) {
    std::cout << "cuLaunchKernelEx: " << raw << " us, so Prong adds " << ours - raw << " us\n";
  }
}

} // namespace

int main(int count, char **words) try {
  if (count < 3)
    throw std::runtime_error("usage: prong_launch_from_c bench/add.ttir TARGET [DRIVER_LIBRARY]");
  measure(words[1], words[2], count > 3 ? words[3] : "libcuda.so.1");
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
