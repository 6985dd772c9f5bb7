// HIP, opened at run time.
#pragma once

#include "plugins/amd/runtime/HipApi.h"

#include <string>

namespace prong::amd {

/// Needs ROCm 6.0 or later. All errors are thrown as sdk::Error. May be used on any thread.
class Hip {
  void *library;

public:
  /// Opens `libraryName` for good. If that is empty it takes the HIP that the process already has, as PyTorch brings
  /// its own, and otherwise the system's. Throws an "unavailable" error unless there is a working device.
  explicit Hip(const std::string &libraryName);
  Hip(const Hip &) = delete;
  Hip &operator=(const Hip &) = delete;

  void *find(const char *name) const;
  template <typename... Parameters>
  using Entry = sdk::DriverFunction<Hip, hip::Status, Parameters...>;

  Entry<unsigned> init{this, "hipInit"};
  Entry<> getLastError{this, "hipGetLastError"};
  Entry<int *> runtimeGetVersion{this, "hipRuntimeGetVersion"};
  Entry<int *> getDeviceCount{this, "hipGetDeviceCount"};
  Entry<int *> getDevice{this, "hipGetDevice"};
  Entry<int> setDevice{this, "hipSetDevice"};
  Entry<int *, hip::DeviceAttribute, int> deviceGetAttribute{this, "hipDeviceGetAttribute"};
  Entry<hip::DeviceProperties *, int> getDeviceProperties{this, "hipGetDevicePropertiesR0600"};

  Entry<hip::Module *, const void *> moduleLoadData{this, "hipModuleLoadData"};
  Entry<hip::Module> moduleUnload{this, "hipModuleUnload"};
  Entry<hip::Function *, hip::Module, const char *> moduleGetFunction{this, "hipModuleGetFunction"};
  Entry<int *, hip::FunctionAttribute, hip::Function> funcGetAttribute{this, "hipFuncGetAttribute"};
  Entry<int *, hip::Function, int, size_t> maxActiveBlocksPerMultiprocessor{
      this, "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor"};
  Entry<hip::Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, hip::Stream, void **,
        void **>
      launchKernel{this, "hipModuleLaunchKernel"};
  Entry<hip::Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, hip::Stream, void **>
      launchCooperativeKernel{this, "hipModuleLaunchCooperativeKernel"};

  Entry<void **, size_t> allocate{this, "hipMalloc"};
  Entry<void *> deallocate{this, "hipFree"};
  Entry<void *, const void *, size_t> memcpyHtoD{this, "hipMemcpyHtoD"};
  Entry<void *, void *, size_t> memcpyDtoH{this, "hipMemcpyDtoH"};
  Entry<void *, hip::PointerAttribute, void *> pointerGetAttribute{this, "hipPointerGetAttribute"};

  Entry<hip::Stream> streamSynchronize{this, "hipStreamSynchronize"};
  Entry<hip::StreamCaptureMode *> threadExchangeStreamCaptureMode{this, "hipThreadExchangeStreamCaptureMode"};
  Entry<hip::Event *> eventCreate{this, "hipEventCreate"};
  Entry<hip::Event, hip::Stream> eventRecord{this, "hipEventRecord"};
  Entry<hip::Event> eventSynchronize{this, "hipEventSynchronize"};
  Entry<float *, hip::Event, hip::Event> eventElapsedTime{this, "hipEventElapsedTime"};
  Entry<hip::Event> eventDestroy{this, "hipEventDestroy"};

  /// Throws the error for a call of `function` that gave `status`.
  [[noreturn]] void fail(hip::Status status, const char *function) const;
  /// HIP remembers a thread's last failure, and PyTorch would take it for one of its own.
  void forgetFailure() const { getLastError.attempt(); }

  int deviceCount() const { return devices; }
  int currentDevice() const;
  int attribute(int device, hip::DeviceAttribute attribute) const;

private:
  std::string describe(hip::Status status) const;

  int devices = 0;
};

/// Makes a device the calling thread's for a while, unless it is already.
class DeviceScope {
public:
  DeviceScope(const Hip &api, int device);
  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;
  ~DeviceScope();

private:
  const Hip &api;
  int device, previous;
};

/// HIP's spelling of an address on a device.
inline void *devicePointer(uint64_t address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

} // namespace prong::amd
