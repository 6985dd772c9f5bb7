// Devices, and the kernels and events on them. Each keeps alive what it needs, so they may be destroyed in any order.
#pragma once

#include "core/host/Plugin.h"

namespace prong::host {

struct Device {
  /// `runtime` runs sections of `kind`.
  Device(std::shared_ptr<const Plugin> runtime, std::string kind, int32_t index);

  /// Calls `function(instance, device index, arguments...)` of the runtime's table.
  template <typename Function, typename... Arguments>
  void call(Function prong_runtime::*function, Arguments... arguments) const {
    plugin->call(plugin->getRuntime().*function, info.index, arguments...);
  }

  std::shared_ptr<const Plugin> plugin;
  std::string kind;
  sdk::DeviceInfo info;
};

/// An object that a runtime made, and the function that frees it.
class RuntimeObject {
public:
  RuntimeObject(std::shared_ptr<const Plugin> plugin, void (*destroy)(void *, void *))
      : plugin(std::move(plugin)), destroy(destroy) {}
  RuntimeObject(const RuntimeObject &) = delete;
  RuntimeObject &operator=(const RuntimeObject &) = delete;
  ~RuntimeObject() {
    if (handle)
      plugin->release(destroy, handle);
  }

protected:
  std::shared_ptr<const Plugin> plugin;
  void *handle = nullptr;

private:
  void (*destroy)(void *, void *);
};

class Kernel : RuntimeObject {
public:
  Kernel(const Device &device, const sdk::Artifact &artifact);

  const sdk::Properties &getProperties() const { return properties; }
  /// Checks the launch against the signature, and passes it on unless its grid is empty.
  void launch(const prong_launch &launch) const;

private:
  [[noreturn]] void refuseArgument(size_t index, const prong_argument &argument) const;

  std::string name;
  std::vector<sdk::ArgumentSpec> signature;
  std::array<uint32_t, 3> mostPrograms;
  sdk::Properties properties;
};

class Event : RuntimeObject {
public:
  Event(const Device &device, void *stream);

  double secondsSince(const Event &start) const;

private:
  int32_t deviceIndex;
};

} // namespace prong::host
