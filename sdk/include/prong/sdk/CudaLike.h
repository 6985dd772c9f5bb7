// What CUDA's driver has in common with those that follow it, as HIP does. A runtime that uses this builds without the
// vendor's headers.
#pragma once

#include "prong/sdk/DriverFunction.h"
#include "prong/sdk/Error.h"

#include <dlfcn.h>

namespace prong::sdk::cuda_like {

using Module = struct OpaqueModule *;
using Function = struct OpaqueFunction *;
using Event = struct OpaqueEvent *;
using Stream = void *;

// NOLINTBEGIN(performance-enum-size): a driver passes each as an int.

/// A driver has more. Those are passed on with its own words.
enum class Status : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  InvalidImage = 200,
  NoBinaryForGpu = 209,
  InvalidHandle = 400,
  NotFound = 500,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  LaunchTimeOut = 702,
  Assert = 710,
  LaunchFailure = 719,
  CooperativeLaunchTooLarge = 720,
  NotSupported = 801,
};

enum class PointerAttribute : int { DevicePointer = 3 };
enum class StreamCaptureMode : int { Relaxed = 2 };

// NOLINTEND(performance-enum-size)

/// Opens a driver for good. Null if it cannot, and `dlerror` says why.
inline void *openDriver(const std::string &name) { return dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE); }

inline prong_error_kind kindOf(Status status) {
  switch (status) {
  case Status::OutOfMemory:
  case Status::LaunchOutOfResources:
  case Status::CooperativeLaunchTooLarge: return PRONG_ERROR_OUT_OF_RESOURCES;
  case Status::IllegalAddress:
  case Status::LaunchTimeOut:
  case Status::Assert:
  case Status::LaunchFailure: return PRONG_ERROR_KERNEL_FAULT;
  case Status::InvalidValue:
  case Status::InvalidImage:
  case Status::InvalidHandle:
  case Status::NotFound: return PRONG_ERROR_BAD_INPUT;
  case Status::NoBinaryForGpu:
  case Status::NotSupported: return PRONG_ERROR_UNSUPPORTED;
  default: return PRONG_ERROR_UNAVAILABLE;
  }
}

/// The error for a call of `function` that gave `status`, which the driver describes as `words`.
inline Error failure(prong_error_kind kind, Status status, const char *function, const std::string &words) {
  Error error(kind, std::string(function) + " failed: " + words);
  if (kind == PRONG_ERROR_KERNEL_FAULT)
    error.note = "this or an earlier kernel is at fault; simulating it shows the line";
  if (kind == PRONG_ERROR_OUT_OF_RESOURCES)
    error.resource = status == Status::OutOfMemory ? "device memory" : "multiprocessor resources";
  return error;
}

/// Throws unless the driver `knows` the `address` in argument `index`. An empty tensor may point just past an
/// allocation.
template <typename Knows>
void checkReachable(uint64_t address, Knows knows, size_t index, const std::string &name, const char *backend,
                    int device) {
  if (!knows(address) && !knows(address - 1))
    throw Error::badInput("argument " + (name.empty() ? std::to_string(index) : "'" + name + "'") +
                          " points to memory that " + backend + " device " + std::to_string(device) + " cannot reach")
        .withNote("copy it to the device, or pin it");
}

/// Lets the calling thread load, allocate and free while a graph is being captured, without spoiling the capture.
template <typename Driver>
class RelaxedCapture {
public:
  explicit RelaxedCapture(const Driver &driver) : driver(driver) { exchange(); }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { exchange(); }

private:
  void exchange() { driver.threadExchangeStreamCaptureMode.attempt(&mode); }

  const Driver &driver;
  StreamCaptureMode mode = StreamCaptureMode::Relaxed;
};

} // namespace prong::sdk::cuda_like
