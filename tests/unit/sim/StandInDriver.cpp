// Checks its arguments as the real driver does. It has its own spelling of the API, apart from the runtime's.

#include "tests/unit/sim/StandInDriver.h"

#include <cstring>

StandInDriver &standInDriver() {
  static StandInDriver state;
  return state;
}

namespace {

using Context = StandInDriver::Context;

enum Status : uint16_t {
  Success,
  InvalidValue,
  InvalidImage = 200,
  InvalidContext,
  InvalidHandle = 400,
  NotFound = 500,
  CaptureUnsupported = 900
};
enum Needs : uint8_t { Nothing, CurrentContext, NoCapture };

struct Module {
  Context *context;
  std::string entry;
};

struct Attribute {
  int id;
  int padding;
  std::array<unsigned, 16> value;
};

struct Config {
  unsigned x, y, z, threadsX, threadsY, threadsZ, sharedBytes;
  void *stream;
  Attribute *attributes;
  unsigned attributeCount;
};

StandInDriver &state = standInDriver();

Context *current() { return state.contexts.empty() ? nullptr : state.contexts.back(); }

int refusal(const char *name, Needs needs) {
  state.calls.emplace_back(name);
  if (state.failures.contains(name))
    return state.failures[name];
  if (needs != Nothing && !current())
    return InvalidContext;
  return needs == NoCapture && state.capturing && state.captureMode != 2 ? CaptureUnsupported : Success;
}

uint64_t allocate(size_t bytes) {
  std::vector<std::byte> memory(bytes);
  const auto address = reinterpret_cast<uintptr_t>(memory.data());
  state.allocations[address] = std::move(memory);
  return address;
}

/// Null unless all the bytes are in one allocation.
std::byte *deviceBytes(uint64_t address, size_t bytes) {
  for (auto &[start, memory] : state.allocations)
    if (address >= start && address + bytes <= start + memory.size())
      return memory.data() + (address - start);
  return nullptr;
}

int launch(const Config &config, const Module &function, void **parameters) {
  if (function.context != current())
    return InvalidHandle;
  if (config.y > 65535 || config.threadsY * config.threadsZ != 1 ||
      static_cast<int>(config.sharedBytes) > state.functionAttributes[8])
    return InvalidValue;
  StandInDriver::Launch &record = state.launches.emplace_back(StandInDriver::Launch{
      {config.x, config.y, config.z}, config.threadsX, config.sharedBytes, config.stream, current()});
  for (unsigned i = 0; i < config.attributeCount; ++i)
    record.attributes[config.attributes[i].id] = config.attributes[i].value[0];
  for (size_t i = 0; i < state.parameterCount; ++i)
    record.parameters.push_back(*static_cast<uint64_t *>(parameters[i]));
  return Success;
}

} // namespace

/// Defines a function that runs the statements given, and then succeeds.
#define DRIVER_FUNCTION(name, needs, parameters, ...)                                                                  \
  extern "C" [[gnu::visibility("default")]] int name parameters {                                                      \
    if (const int status = refusal(#name, needs))                                                                      \
      return status;                                                                                                   \
    __VA_ARGS__;                                                                                                       \
    return Success;                                                                                                    \
  }

// clang-format off
DRIVER_FUNCTION(cuGetErrorName, Nothing, (int, const char **name), *name = "CUDA_ERROR_PLANTED")
DRIVER_FUNCTION(cuGetErrorString, Nothing, (int, const char **text), *text = "a planted error")
DRIVER_FUNCTION(cuInit, Nothing, (unsigned flags), if (flags != 0) return InvalidValue)
DRIVER_FUNCTION(cuDriverGetVersion, Nothing, (int *version), *version = 12040)

// A device's handle is not its index, so that a mix-up shows.
DRIVER_FUNCTION(cuDeviceGetCount, Nothing, (int *count), *count = state.deviceCount)
DRIVER_FUNCTION(cuDeviceGet, Nothing, (int *device, int index), *device = 100 + index)
DRIVER_FUNCTION(cuDeviceGetName, Nothing, (char *name, int size, int device),
                std::snprintf(name, size, "Stand-in %d", device - 100))
DRIVER_FUNCTION(cuDeviceGetAttribute, Nothing, (int *value, int attribute, int device),
                if (device < 100) return InvalidValue; *value = state.deviceAttributes[attribute])
DRIVER_FUNCTION(cuDeviceTotalMem_v2, Nothing, (size_t *bytes, int), *bytes = size_t{80} << 30)
DRIVER_FUNCTION(cuDevicePrimaryCtxRetain, Nothing, (Context **context, int device),
                *context = &state.primaryContexts.at(device - 100))

DRIVER_FUNCTION(cuCtxGetCurrent, Nothing, (Context **context), *context = current())
DRIVER_FUNCTION(cuCtxSetCurrent, Nothing, (Context *context),
                if (current()) state.contexts.pop_back(); state.contexts.push_back(context))
DRIVER_FUNCTION(cuCtxGetDevice, CurrentContext, (int *device), *device = 100 + current()->device)
DRIVER_FUNCTION(cuCtxPushCurrent_v2, Nothing, (Context *context), state.contexts.push_back(context))
DRIVER_FUNCTION(cuCtxPopCurrent_v2, CurrentContext, (Context **context),
                *context = current(); state.contexts.pop_back())

// An image is "ELF" and the name of its one function.
DRIVER_FUNCTION(cuModuleLoadData, NoCapture, (Module **module, const char *image),
                bool isCubin = std::strncmp(image, "\177ELF", 4) == 0;
                if (!isCubin && std::strncmp(image, "ELF", 3) != 0) return InvalidImage;
                *module = new Module{current(), isCubin ? "" : image + 3}; ++state.loadedModules)
DRIVER_FUNCTION(cuModuleUnload, NoCapture, (Module *module),
                if (module->context != current()) return InvalidHandle; delete module; --state.loadedModules)
DRIVER_FUNCTION(cuModuleGetFunction, CurrentContext, (Module **function, Module *module, const char *name),
                if (!module->entry.empty() && module->entry != name) return NotFound; *function = module)
DRIVER_FUNCTION(cuFuncGetAttribute, CurrentContext, (int *value, int attribute, Module *),
                *value = state.functionAttributes[attribute])
DRIVER_FUNCTION(cuFuncSetAttribute, CurrentContext, (Module *, int attribute, int value),
                state.functionAttributes[attribute] = value)
DRIVER_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor, CurrentContext,
                (int *count, Module *, int threads, size_t), *count = 2048 / threads)
DRIVER_FUNCTION(cuOccupancyMaxActiveClusters, CurrentContext, (int *count, Module *, const Config *config),
                *count = 128 / static_cast<int>(config->attributes[0].value[0]))
DRIVER_FUNCTION(cuLaunchKernelEx, CurrentContext, (const Config *config, Module *function, void **parameters, void **),
                return launch(*config, *function, parameters))
DRIVER_FUNCTION(cuTensorMapEncodeTiled, CurrentContext,
                (void **map, int type, uint32_t rank, void *base, const uint64_t *shape, const uint64_t *strides,
                 const uint32_t *box, const uint32_t *steps, int, int swizzle, int, int fill),
                if (reinterpret_cast<uintptr_t>(map) % 64 != 0 || steps[rank - 1] != 1) return InvalidValue;
                *map = base;
                state.tensorMaps.push_back(
                    {type, swizzle, fill, {shape, shape + rank}, {strides, strides + rank - 1}, {box, box + rank}}))

DRIVER_FUNCTION(cuMemAlloc_v2, NoCapture, (uint64_t *address, size_t bytes), *address = allocate(bytes))
DRIVER_FUNCTION(cuMemFree_v2, NoCapture, (uint64_t address), if (!state.allocations.erase(address)) return InvalidValue)
DRIVER_FUNCTION(cuMemAllocAsync, CurrentContext, (uint64_t *address, size_t bytes, void *), *address = allocate(bytes))
DRIVER_FUNCTION(cuMemFreeAsync, CurrentContext, (uint64_t address, void *), state.allocations.erase(address))
DRIVER_FUNCTION(cuMemcpyHtoD_v2, NoCapture, (uint64_t to, const void *from, size_t bytes),
                if (!deviceBytes(to, bytes)) return InvalidValue; std::memcpy(deviceBytes(to, bytes), from, bytes))
DRIVER_FUNCTION(cuMemcpyDtoH_v2, NoCapture, (void *to, uint64_t from, size_t bytes),
                if (!deviceBytes(from, bytes)) return InvalidValue; std::memcpy(to, deviceBytes(from, bytes), bytes))
DRIVER_FUNCTION(cuPointerGetAttribute, CurrentContext, (uint64_t *value, int attribute, uint64_t address),
                if (attribute != 3 || !deviceBytes(address, 1)) return InvalidValue; *value = address)

// An event holds the number of launches before it, and each launch takes 2 ms.
DRIVER_FUNCTION(cuStreamSynchronize, NoCapture, (void *))
DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode, Nothing, (int *mode), std::swap(*mode, state.captureMode))
DRIVER_FUNCTION(cuEventCreate, CurrentContext, (size_t **event, unsigned), *event = new size_t; ++state.events)
DRIVER_FUNCTION(cuEventRecord, CurrentContext, (size_t *event, void *), *event = state.launches.size())
DRIVER_FUNCTION(cuEventSynchronize, NoCapture, (size_t *))
DRIVER_FUNCTION(cuEventElapsedTime, Nothing, (float *milliseconds, const size_t *start, const size_t *end),
                *milliseconds = 2 * static_cast<float>(*end - *start))
DRIVER_FUNCTION(cuEventDestroy_v2, Nothing, (size_t *event), delete event; --state.events)
// clang-format on
