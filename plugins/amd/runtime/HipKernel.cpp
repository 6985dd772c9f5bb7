#include "plugins/amd/runtime/HipKernel.h"

namespace prong::amd {

using hip::DeviceAttribute;
using hip::Status;

void HipKernel::Unload::operator()(hip::Module loaded) const {
  const hip::RelaxedCapture relaxed(*api);
  if (api->moduleUnload.attempt(loaded) != Status::Success)
    api->forgetFailure();
}

HipKernel::HipKernel(const Hip &api, int device, sdk::Artifact compiled)
    : api(api), device(device), artifact(std::move(compiled)), module(nullptr, {&api}),
      reachable(api.attribute(device, DeviceAttribute::PageableMemoryAccess) ? 0 : artifact.signature.size()) {
  const uint64_t limit = api.attribute(device, DeviceAttribute::MaxSharedMemoryPerBlock);
  if (artifact.plan.sharedBytes > limit)
    throw sdk::Error::outOfResources("shared memory", artifact.plan.sharedBytes, limit);
  const DeviceScope scope(api, device);
  const hip::RelaxedCapture relaxed(api);
  hip::Module loaded = nullptr;
  api.moduleLoadData(&loaded, artifact.section("hsaco").data());
  module.reset(loaded);
  api.moduleGetFunction(&function, loaded, artifact.plan.entry.c_str());
}

sdk::Properties HipKernel::properties() const {
  const DeviceScope scope(api, device);
  const auto get = [&](hip::FunctionAttribute attribute) -> int64_t {
    int value = 0;
    api.funcGetAttribute(&value, attribute, function);
    return value;
  };
  using enum hip::FunctionAttribute;
  return {{"registers", get(NumRegs)}, {"spills", get(LocalSizeBytes) / 4}, {"max_threads", get(MaxThreadsPerBlock)}};
}

uint32_t HipKernel::residentBlocks() {
  int each = 0;
  api.maxActiveBlocksPerMultiprocessor(&each, function, static_cast<int>(artifact.plan.threadsPerBlock),
                                       artifact.plan.sharedBytes);
  return each * api.attribute(device, DeviceAttribute::MultiprocessorCount);
}

void HipKernel::checkPointers(const prong_launch &launch) {
  const auto isKnown = [&](uint64_t address) {
    void *mapped = nullptr;
    if (api.pointerGetAttribute.attempt(static_cast<void *>(&mapped), hip::PointerAttribute::DevicePointer,
                                        devicePointer(address)) == Status::Success)
      return true;
    api.forgetFailure();
    return false;
  };
  for (size_t index = 0; index < reachable.size(); ++index) {
    const sdk::ArgumentSpec &spec = artifact.signature[index];
    const uint64_t address = launch.arguments[index].bits;
    if (spec.type != PRONG_ARGUMENT_POINTER || address == 0 ||
        address == reachable[index].load(std::memory_order_relaxed))
      continue;
    hip::checkReachable(address, isKnown, index, spec.name, "hip", device);
    reachable[index].store(address, std::memory_order_relaxed);
  }
}

void HipKernel::launch(const prong_launch &launch) {
  const sdk::LaunchPlan &plan = artifact.plan;
  const DeviceScope scope(api, device);
  checkPointers(launch);
  sdk::LaunchFrame frame;
  sdk::evaluatePlan(plan, launch, *this, frame);
  const auto [x, y, z] = frame.blocks;
  // A dispatch counts the threads on each axis in 32 bits.
  if (const uint32_t limit = UINT32_MAX / plan.threadsPerBlock; x > limit)
    throw sdk::Error::outOfResources("blocks on axis 0", x, limit);
  const auto sharedBytes = static_cast<unsigned>(plan.sharedBytes);
  if (!plan.cooperative) [[likely]]
    return api.launchKernel(function, x, y, z, plan.threadsPerBlock, 1, 1, sharedBytes, launch.stream,
                            frame.pointers.data(), nullptr);

  const Status status = api.launchCooperativeKernel.attempt(function, x, y, z, plan.threadsPerBlock, 1, 1, sharedBytes,
                                                            launch.stream, frame.pointers.data());
  if (status == Status::CooperativeLaunchTooLarge) {
    api.forgetFailure();
    throw sdk::Error::outOfResources("resident blocks", uint64_t{x} * y * z, residentBlocks());
  }
  if (status != Status::Success)
    api.fail(status, api.launchCooperativeKernel.name);
}

} // namespace prong::amd
