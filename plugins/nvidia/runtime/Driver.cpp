#include "plugins/nvidia/runtime/Driver.h"

#include <algorithm>

namespace prong::nvidia {
namespace {

using cuda::Status;

constexpr const char *kWithoutDevice =
    "with a full target name, such as cuda:sm_90a, kernels can be compiled and simulated without a GPU";

void *openLibrary(const std::string &name) {
  void *library = cuda::openDriver(name);
  if (!library)
    throw sdk::Error::unavailable(std::string("there is no NVIDIA driver: ") + dlerror()).withNote(kWithoutDevice);
  return library;
}

prong_error_kind classify(Status status) {
  // Between the first two are an illegal instruction, a misaligned address and a wrong address space.
  constexpr Status hardwareStackError{714}, invalidPc{718}, invalidClusterSize{912};
  if (status >= hardwareStackError && status <= invalidPc)
    return PRONG_ERROR_KERNEL_FAULT;
  return status == invalidClusterSize ? PRONG_ERROR_OUT_OF_RESOURCES : cuda::kindOf(status);
}

} // namespace

Driver::Driver(const std::string &libraryName) : library(openLibrary(libraryName)) {
  if (const Status status = init.attempt(0); status != Status::Success)
    throw sdk::Error::unavailable("the NVIDIA driver cannot start: " + describe(status)).withNote(kWithoutDevice);
  int count = 0;
  deviceGetCount(&count);
  if (count <= 0)
    throw sdk::Error::unavailable("the NVIDIA driver finds no device").withNote(kWithoutDevice);
  for (int index = 0; index < count; ++index)
    deviceGet(&devices.emplace_back(), index);
  primaryContexts.resize(devices.size());
}

void *Driver::find(const char *name) const {
  void *function = dlsym(library, name);
  if (!function)
    throw sdk::Error::unavailable(std::string("the NVIDIA driver has no function ") + name)
        .withNote("install a driver for CUDA 12.0 or later");
  return function;
}

std::string Driver::describe(Status status) const {
  const char *name = nullptr;
  const char *meaning = nullptr;
  getErrorName.attempt(status, &name);
  getErrorString.attempt(status, &meaning);
  if (!name || !meaning)
    return "error " + std::to_string(static_cast<int>(status));
  return std::string(meaning) + " (" + name + ")";
}

void Driver::fail(Status status, const char *function) const {
  sdk::Error error = cuda::failure(classify(status), status, function, describe(status));
  if (status == Status::InvalidImage)
    error.note = "the driver may be older than the ptxas that made the kernel";
  throw error;
}

int Driver::attribute(int device, cuda::DeviceAttribute attribute) const {
  int value = 0;
  deviceGetAttribute(&value, attribute, devices[device]);
  return value;
}

int Driver::capability(int device) const {
  return 10 * attribute(device, cuda::DeviceAttribute::ComputeCapabilityMajor) +
         attribute(device, cuda::DeviceAttribute::ComputeCapabilityMinor);
}

int Driver::currentDevice() const {
  cuda::Context context = nullptr;
  ctxGetCurrent(&context);
  if (!context)
    return 0;
  cuda::Device device = 0;
  ctxGetDevice(&device);
  return static_cast<int>(std::ranges::find(devices, device) - devices.begin());
}

cuda::Context Driver::contextFor(int device) {
  cuda::Context current = nullptr;
  ctxGetCurrent(&current);
  if (current && currentDevice() == device)
    return current;
  const std::scoped_lock lock(mutex);
  cuda::Context &primary = primaryContexts[device];
  if (!primary)
    devicePrimaryCtxRetain(&primary, devices[device]);
  if (!current)
    ctxSetCurrent(primary);
  return primary;
}

ContextScope::ContextScope(const Driver &driver, cuda::Context context) : context(context), driver(driver) {
  cuda::Context current = nullptr;
  driver.ctxGetCurrent(&current);
  if (current == context)
    return;
  driver.ctxPushCurrent(context);
  pushed = true;
}

ContextScope::~ContextScope() {
  cuda::Context popped = nullptr;
  if (pushed)
    driver.ctxPopCurrent.attempt(&popped);
}

} // namespace prong::nvidia
