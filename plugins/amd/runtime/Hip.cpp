#include "plugins/amd/runtime/Hip.h"

#include <link.h>

namespace prong::amd {
namespace {

using hip::Status;

constexpr const char *kLibrary = "libamdhip64.so";
constexpr const char *kWithoutDevice =
    "with a full target name, such as hip:gfx942, kernels can be compiled and simulated without a GPU";

/// The path of the HIP that is in the process, or empty. A second one would know none of its streams or memory.
std::string loadedLibrary() {
  std::string path;
  const auto visit = [](dl_phdr_info *object, size_t, void *found) {
    const std::string_view name = object->dlpi_name;
    if (!name.substr(name.rfind('/') + 1).starts_with(kLibrary))
      return 0;
    *static_cast<std::string *>(found) = name;
    return 1;
  };
  dl_iterate_phdr(visit, &path);
  return path;
}

void *openLibrary(std::string name) {
  if (name.empty())
    name = loadedLibrary();
  void *library = hip::openDriver(name.empty() ? kLibrary : name);
  if (!library && name.empty())
    library = hip::openDriver(std::string("/opt/rocm/lib/") + kLibrary);
  if (!library)
    throw sdk::Error::unavailable(std::string("there is no HIP runtime: ") + dlerror()).withNote(kWithoutDevice);
  return library;
}

prong_error_kind classify(Status status) {
  constexpr Status invalidConfiguration{9};
  return status == invalidConfiguration ? PRONG_ERROR_BAD_INPUT : hip::kindOf(status);
}

} // namespace

Hip::Hip(const std::string &libraryName) : library(openLibrary(libraryName)) {
  Status status = init.attempt(0);
  if (status == Status::Success)
    status = getDeviceCount.attempt(&devices);
  if (status != Status::Success) {
    forgetFailure();
    throw sdk::Error::unavailable("HIP cannot start: " + describe(status)).withNote(kWithoutDevice);
  }
}

void *Hip::find(const char *name) const {
  if (void *function = dlsym(library, name))
    return function;
  throw sdk::Error::unavailable(std::string("HIP has no function ") + name).withNote("install ROCm 6.0 or later");
}

std::string Hip::describe(Status status) const {
  const auto text = [&](const char *function) -> std::string {
    return reinterpret_cast<const char *(*)(Status)>(find(function))(status);
  };
  return text("hipGetErrorString") + " (" + text("hipGetErrorName") + ")";
}

void Hip::fail(Status status, const char *function) const {
  forgetFailure();
  throw hip::failure(classify(status), status, function, describe(status));
}

int Hip::currentDevice() const {
  int device = 0;
  getDevice(&device);
  return device;
}

int Hip::attribute(int device, hip::DeviceAttribute attribute) const {
  int value = 0;
  deviceGetAttribute(&value, attribute, device);
  return value;
}

DeviceScope::DeviceScope(const Hip &api, int device) : api(api), device(device), previous(api.currentDevice()) {
  if (device != previous)
    api.setDevice(device);
}

DeviceScope::~DeviceScope() {
  if (device != previous)
    api.setDevice.attempt(previous);
}

} // namespace prong::amd
