// The CUDA driver, opened at run time: its functions, its devices and their contexts.
#pragma once

#include "plugins/nvidia/runtime/DriverApi.h"

#include <mutex>
#include <string>
#include <vector>

namespace prong::nvidia {

/// Needs the driver of CUDA 12.0 or later. All errors are thrown as sdk::Error. May be used on any thread.
class Driver {
  void *library;

public:
  /// Opens `libraryName` for good. Throws an "unavailable" error unless it has a working device.
  explicit Driver(const std::string &libraryName);
  Driver(const Driver &) = delete;
  Driver &operator=(const Driver &) = delete;

  void *find(const char *name) const;
  template <typename... Parameters>
  using Entry = sdk::DriverFunction<Driver, cuda::Status, Parameters...>;

  Entry<cuda::Status, const char **> getErrorName{this, "cuGetErrorName"};
  Entry<cuda::Status, const char **> getErrorString{this, "cuGetErrorString"};
  Entry<unsigned> init{this, "cuInit"};
  Entry<int *> driverGetVersion{this, "cuDriverGetVersion"};

  Entry<int *> deviceGetCount{this, "cuDeviceGetCount"};
  Entry<cuda::Device *, int> deviceGet{this, "cuDeviceGet"};
  Entry<char *, int, cuda::Device> deviceGetName{this, "cuDeviceGetName"};
  Entry<int *, cuda::DeviceAttribute, cuda::Device> deviceGetAttribute{this, "cuDeviceGetAttribute"};
  Entry<size_t *, cuda::Device> deviceTotalMem{this, "cuDeviceTotalMem_v2"};
  Entry<cuda::Context *, cuda::Device> devicePrimaryCtxRetain{this, "cuDevicePrimaryCtxRetain"};

  Entry<cuda::Context *> ctxGetCurrent{this, "cuCtxGetCurrent"};
  Entry<cuda::Context> ctxSetCurrent{this, "cuCtxSetCurrent"};
  Entry<cuda::Device *> ctxGetDevice{this, "cuCtxGetDevice"};
  Entry<cuda::Context> ctxPushCurrent{this, "cuCtxPushCurrent_v2"};
  Entry<cuda::Context *> ctxPopCurrent{this, "cuCtxPopCurrent_v2"};

  Entry<cuda::Module *, const void *> moduleLoadData{this, "cuModuleLoadData"};
  Entry<cuda::Module> moduleUnload{this, "cuModuleUnload"};
  Entry<cuda::Function *, cuda::Module, const char *> moduleGetFunction{this, "cuModuleGetFunction"};
  Entry<int *, cuda::FunctionAttribute, cuda::Function> funcGetAttribute{this, "cuFuncGetAttribute"};
  Entry<cuda::Function, cuda::FunctionAttribute, int> funcSetAttribute{this, "cuFuncSetAttribute"};
  Entry<int *, cuda::Function, int, size_t> occupancyMaxActiveBlocksPerMultiprocessor{
      this, "cuOccupancyMaxActiveBlocksPerMultiprocessor"};
  Entry<int *, cuda::Function, const cuda::LaunchConfig *> occupancyMaxActiveClusters{this,
                                                                                      "cuOccupancyMaxActiveClusters"};
  Entry<const cuda::LaunchConfig *, cuda::Function, void **, void **> launchKernelEx{this, "cuLaunchKernelEx"};
  Entry<void *, cuda::TensorMapDataType, uint32_t, void *, const uint64_t *, const uint64_t *, const uint32_t *,
        const uint32_t *, cuda::TensorMapInterleave, cuda::TensorMapSwizzle, cuda::TensorMapL2Promotion,
        cuda::TensorMapFill>
      tensorMapEncodeTiled{this, "cuTensorMapEncodeTiled"};

  Entry<cuda::Address *, size_t> memAlloc{this, "cuMemAlloc_v2"};
  Entry<cuda::Address> memFree{this, "cuMemFree_v2"};
  Entry<cuda::Address *, size_t, cuda::Stream> memAllocAsync{this, "cuMemAllocAsync"};
  Entry<cuda::Address, cuda::Stream> memFreeAsync{this, "cuMemFreeAsync"};
  Entry<cuda::Address, const void *, size_t> memcpyHtoD{this, "cuMemcpyHtoD_v2"};
  Entry<void *, cuda::Address, size_t> memcpyDtoH{this, "cuMemcpyDtoH_v2"};
  Entry<void *, cuda::PointerAttribute, cuda::Address> pointerGetAttribute{this, "cuPointerGetAttribute"};

  Entry<cuda::Stream> streamSynchronize{this, "cuStreamSynchronize"};
  Entry<cuda::StreamCaptureMode *> threadExchangeStreamCaptureMode{this, "cuThreadExchangeStreamCaptureMode"};
  Entry<cuda::Event *, unsigned> eventCreate{this, "cuEventCreate"};
  Entry<cuda::Event, cuda::Stream> eventRecord{this, "cuEventRecord"};
  Entry<cuda::Event> eventSynchronize{this, "cuEventSynchronize"};
  Entry<float *, cuda::Event, cuda::Event> eventElapsedTime{this, "cuEventElapsedTime"};
  Entry<cuda::Event> eventDestroy{this, "cuEventDestroy_v2"};

  /// Throws the error for a call of `function` that gave `status`.
  [[noreturn]] void fail(cuda::Status status, const char *function) const;

  // Devices are named by their index, from 0.

  int deviceCount() const { return static_cast<int>(devices.size()); }
  cuda::Device handleOf(int device) const { return devices[device]; }
  int attribute(int device, cuda::DeviceAttribute attribute) const;
  /// The compute capability times ten: 90.
  int capability(int device) const;
  /// That of the calling thread's context, or 0 without one.
  int currentDevice() const;

  /// The calling thread's context if it is on `device`, and otherwise the device's primary context: the one that
  /// PyTorch uses. A thread without a context is given that one, as the CUDA runtime would do.
  cuda::Context contextFor(int device);

private:
  std::string describe(cuda::Status status) const;

  std::vector<cuda::Device> devices;
  std::mutex mutex;
  /// Retained on first use and never released, because threads are left with them.
  std::vector<cuda::Context> primaryContexts;
};

/// Makes a context current for a while, unless it is already.
class ContextScope {
public:
  ContextScope(const Driver &driver, cuda::Context context);
  ContextScope(Driver &driver, int device) : ContextScope(driver, driver.contextFor(device)) {}
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope();

  const cuda::Context context;

private:
  const Driver &driver;
  bool pushed = false;
};

/// For destructors: calls `release` on `handle` in its context. A driver that refuses, as it does when the process is
/// ending or the context has had a fault, has nothing left to free.
template <typename Handle>
void releaseIn(const Driver &driver, cuda::Context context, const Driver::Entry<Handle> &release, Handle handle) {
  if (driver.ctxPushCurrent.attempt(context) != cuda::Status::Success)
    return;
  const cuda::RelaxedCapture relaxed(driver);
  release.attempt(handle);
  driver.ctxPopCurrent.attempt(&context);
}

} // namespace prong::nvidia
