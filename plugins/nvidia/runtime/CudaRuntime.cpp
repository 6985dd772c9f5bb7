#include "plugins/nvidia/runtime/CudaRuntime.h"

#include "plugins/nvidia/runtime/CudaKernel.h"

#include <charconv>

namespace prong::nvidia {
namespace {

using cuda::DeviceAttribute;

/// Under the names that Triton gives them, where it has one.
constexpr auto kProperties = std::to_array<std::pair<const char *, DeviceAttribute>>({
    {"max_shared_mem", DeviceAttribute::MaxSharedMemoryPerBlockOptin},
    {"max_num_regs", DeviceAttribute::MaxRegistersPerBlock},
    {"multiprocessor_count", DeviceAttribute::MultiprocessorCount},
    {"warpSize", DeviceAttribute::WarpSize},
    {"sm_clock_rate", DeviceAttribute::ClockRate},
    {"mem_clock_rate", DeviceAttribute::MemoryClockRate},
    {"mem_bus_width", DeviceAttribute::GlobalMemoryBusWidth},
    {"l2_cache_bytes", DeviceAttribute::L2CacheSize},
});

/// With the suffix that allows all of the device's instructions, where there is one.
std::string archOf(int capability) { return "sm_" + std::to_string(capability) + (capability >= 90 ? "a" : ""); }

/// A cubin runs on later devices of its own generation, unless its architecture has a suffix.
bool runsOn(const std::string &arch, int capability) {
  if (!arch.starts_with("sm_"))
    return false;
  int built = 0;
  const char *end = std::from_chars(arch.data() + 3, arch.data() + arch.size(), built).ptr;
  return *end != '\0' ? built == capability : built / 10 == capability / 10 && built <= capability;
}

class CudaEvent final : public sdk::Event {
public:
  CudaEvent(const Driver &driver, cuda::Context context) : driver(driver), context(context) {
    driver.eventCreate(&event, 0);
  }
  CudaEvent(const CudaEvent &) = delete;
  CudaEvent &operator=(const CudaEvent &) = delete;
  ~CudaEvent() override { releaseIn(driver, context, driver.eventDestroy, event); }

  void record(cuda::Stream stream) { driver.eventRecord(event, stream); }

  double secondsSince(const Event &start) const override {
    const cuda::Event first = static_cast<const CudaEvent &>(start).event;
    const ContextScope scope(driver, context);
    driver.eventSynchronize(first);
    driver.eventSynchronize(event);
    float milliseconds = 0;
    driver.eventElapsedTime(&milliseconds, first, event);
    return milliseconds / 1e3;
  }

private:
  const Driver &driver;
  cuda::Context context;
  cuda::Event event = nullptr;
};

} // namespace

Driver &CudaRuntime::driver() {
  const std::scoped_lock lock(mutex);
  return opened ? *opened : opened.emplace(pluginOptions().get<std::string>("driver"));
}

sdk::DeviceInfo CudaRuntime::describeDevice(int32_t device) {
  const Driver &cu = driver();
  if (device == PRONG_CURRENT_DEVICE)
    device = cu.currentDevice();
  if (device < 0 || device >= cu.deviceCount())
    throw sdk::Error::unavailable("there is no cuda device " + std::to_string(device) + ": the driver has " +
                                  std::to_string(cu.deviceCount()));
  std::array<char, 256> name{};
  cu.deviceGetName(name.data(), name.size() - 1, cu.handleOf(device));
  size_t memory = 0;
  cu.deviceTotalMem(&memory, cu.handleOf(device));
  int version = 0;
  cu.driverGetVersion(&version);
  sdk::DeviceInfo info{
      .name = name.data(),
      .target = sdk::Target{"cuda", archOf(cu.capability(device)),
                            static_cast<uint32_t>(cu.attribute(device, DeviceAttribute::WarpSize))},
      .index = device,
      .count = cu.deviceCount(),
      .properties = {{"total_memory", static_cast<int64_t>(memory)}, {"driver_version", int64_t{version}}}};
  for (const auto &[key, attribute] : kProperties)
    info.properties[key] = int64_t{cu.attribute(device, attribute)};
  return info;
}

std::unique_ptr<sdk::Kernel> CudaRuntime::load(int32_t device, sdk::Artifact artifact) {
  if (const int capability = driver().capability(device); !runsOn(artifact.target.arch, capability))
    throw sdk::Error::unsupported("'" + artifact.name + "' was compiled for " + artifact.target.arch +
                                  ", and cuda device " + std::to_string(device) + " is " + archOf(capability))
        .withNote("the target 'cuda' means the device that is present");
  return std::make_unique<CudaKernel>(driver(), device, std::move(artifact));
}

uint64_t CudaRuntime::allocate(int32_t device, uint64_t bytes) {
  Driver &cu = driver();
  const ContextScope scope(cu, device);
  const cuda::RelaxedCapture relaxed(cu);
  cuda::Address address = 0;
  cu.memAlloc(&address, bytes);
  return address;
}

void CudaRuntime::deallocate(int32_t device, uint64_t address) {
  Driver &cu = driver();
  const ContextScope scope(cu, device);
  const cuda::RelaxedCapture relaxed(cu);
  cu.memFree(address);
}

void CudaRuntime::copyToDevice(int32_t device, uint64_t to, std::span<const std::byte> from) {
  const ContextScope scope(driver(), device);
  driver().memcpyHtoD(to, from.data(), from.size());
  // A copy from pageable memory may return as soon as its data is staged.
  driver().streamSynchronize(nullptr);
}

void CudaRuntime::copyFromDevice(int32_t device, std::span<std::byte> to, uint64_t from) {
  const ContextScope scope(driver(), device);
  driver().memcpyDtoH(to.data(), from, to.size());
}

void CudaRuntime::synchronize(int32_t device, void *stream) {
  const ContextScope scope(driver(), device);
  driver().streamSynchronize(stream);
}

std::unique_ptr<sdk::Event> CudaRuntime::recordEvent(int32_t device, void *stream) {
  const ContextScope scope(driver(), device);
  auto event = std::make_unique<CudaEvent>(driver(), scope.context);
  event->record(stream);
  return event;
}

} // namespace prong::nvidia
