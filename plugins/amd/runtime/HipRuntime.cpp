#include "plugins/amd/runtime/HipRuntime.h"

#include "plugins/amd/runtime/HipKernel.h"

namespace prong::amd {
namespace {

using hip::DeviceAttribute;

/// Under the names that Triton gives them, where it has one.
constexpr auto kProperties = std::to_array<std::pair<const char *, DeviceAttribute>>({
    {"max_shared_mem", DeviceAttribute::MaxSharedMemoryPerBlock},
    {"max_num_regs", DeviceAttribute::MaxRegistersPerBlock},
    {"max_threads_per_sm", DeviceAttribute::MaxThreadsPerMultiProcessor},
    {"multiprocessor_count", DeviceAttribute::MultiprocessorCount},
    {"warpSize", DeviceAttribute::WarpSize},
    {"sm_clock_rate", DeviceAttribute::ClockRate},
    {"mem_clock_rate", DeviceAttribute::MemoryClockRate},
    {"mem_bus_width", DeviceAttribute::MemoryBusWidth},
    {"l2_cache_bytes", DeviceAttribute::L2CacheSize},
});

hip::DeviceProperties propertiesOf(const Hip &api, int device) {
  hip::DeviceProperties properties{};
  api.getDeviceProperties(&properties, device);
  return properties;
}

/// Without the settings of XNACK and ECC: the backend's code runs under any.
std::string archOf(const hip::DeviceProperties &properties) {
  const std::string name = properties.gcnArchName.data();
  return name.substr(0, name.find(':'));
}

class HipEvent final : public sdk::Event {
public:
  explicit HipEvent(const Hip &api) : api(api) { api.eventCreate(&handle); }
  HipEvent(const HipEvent &) = delete;
  HipEvent &operator=(const HipEvent &) = delete;
  ~HipEvent() override { api.eventDestroy.attempt(handle); }

  double secondsSince(const Event &start) const override {
    hip::Event earlier = static_cast<const HipEvent &>(start).handle;
    for (hip::Event event : {earlier, handle})
      api.eventSynchronize(event);
    float milliseconds = 0;
    api.eventElapsedTime(&milliseconds, earlier, handle);
    return milliseconds / 1e3;
  }

  hip::Event handle = nullptr;

private:
  const Hip &api;
};

} // namespace

const Hip &HipRuntime::api() {
  const std::scoped_lock lock(mutex);
  return opened ? *opened : opened.emplace(pluginOptions().get<std::string>("hip"));
}

sdk::DeviceInfo HipRuntime::describeDevice(int32_t device) {
  const int count = api().deviceCount(), index = device == PRONG_CURRENT_DEVICE ? api().currentDevice() : device;
  if (index < 0 || index >= count)
    throw sdk::Error::unavailable("there is no hip device " + std::to_string(index) + ": HIP has " +
                                  std::to_string(count));
  const hip::DeviceProperties known = propertiesOf(api(), index);
  int version = 0;
  api().runtimeGetVersion(&version);
  sdk::Properties properties{{"total_memory", static_cast<int64_t>(known.totalGlobalMem)},
                             {"driver_version", int64_t{version}},
                             {"arch", std::string(known.gcnArchName.data())}};
  for (const auto &[key, attribute] : kProperties)
    properties[key] = int64_t{api().attribute(index, attribute)};
  return {.name = known.name.data(),
          .target = sdk::Target{"hip", archOf(known), static_cast<uint32_t>(properties.get<int64_t>("warpSize"))},
          .index = index,
          .count = count,
          .properties = std::move(properties)};
}

std::unique_ptr<sdk::Kernel> HipRuntime::load(int32_t device, sdk::Artifact artifact) {
  if (const std::string arch = archOf(propertiesOf(api(), device)); arch != artifact.target.arch)
    throw sdk::Error::unsupported("'" + artifact.name + "' was compiled for " + artifact.target.arch +
                                  ", and hip device " + std::to_string(device) + " is " + arch)
        .withNote("the target 'hip' means the device that is present");
  return std::make_unique<HipKernel>(api(), device, std::move(artifact));
}

uint64_t HipRuntime::allocate(int32_t device, uint64_t bytes) {
  const DeviceScope scope(api(), device);
  const hip::RelaxedCapture relaxed(api());
  void *memory = nullptr;
  api().allocate(&memory, bytes);
  return reinterpret_cast<uint64_t>(memory);
}

void HipRuntime::deallocate(int32_t device, uint64_t address) {
  const DeviceScope scope(api(), device);
  const hip::RelaxedCapture relaxed(api());
  api().deallocate(devicePointer(address));
}

void HipRuntime::copyToDevice(int32_t device, uint64_t to, std::span<const std::byte> from) {
  const DeviceScope scope(api(), device);
  api().memcpyHtoD(devicePointer(to), from.data(), from.size());
  api().streamSynchronize(nullptr);
}

void HipRuntime::copyFromDevice(int32_t device, std::span<std::byte> to, uint64_t from) {
  const DeviceScope scope(api(), device);
  api().memcpyDtoH(to.data(), devicePointer(from), to.size());
}

void HipRuntime::synchronize(int32_t device, void *stream) {
  const DeviceScope scope(api(), device);
  api().streamSynchronize(stream);
}

std::unique_ptr<sdk::Event> HipRuntime::recordEvent(int32_t device, void *stream) {
  const DeviceScope scope(api(), device);
  auto event = std::make_unique<HipEvent>(api());
  api().eventRecord(event->handle, stream);
  return event;
}

} // namespace prong::amd
