#include "plugins/nvidia/runtime/CudaKernel.h"

#include "plugins/nvidia/runtime/TensorMap.h"

namespace prong::nvidia {
namespace {

using cuda::DeviceAttribute;
using cuda::FunctionAttribute;
using cuda::Status;

/// A kernel must ask for more shared memory, or for larger clusters, than these.
constexpr uint64_t kPortableSharedBytes = uint64_t{48} << 10;
constexpr uint32_t kPortableClusterBlocks = 8;
/// The driver maps device memory in pieces of 2 MiB.
constexpr unsigned kRegionBits = 21;

} // namespace

/// What one launch needs of the runtime. Scratch memory is allocated and freed in the stream's own order.
class CudaKernel::Resources final : public sdk::LaunchResources {
public:
  explicit Resources(const CudaKernel &kernel) : kernel(kernel) {}
  Resources(const Resources &) = delete;
  Resources &operator=(const Resources &) = delete;

  ~Resources() override {
    if (scratch)
      kernel.driver.memFreeAsync.attempt(scratch, scratchStream);
  }

  uint32_t residentBlocks() override { return kernel.blocksAtOnce; }

  uint64_t allocateScratch(uint64_t bytes, uint64_t alignment, void *stream) override {
    scratchStream = stream;
    kernel.driver.memAllocAsync(&scratch, bytes + alignment - 1, stream);
    return (scratch + alignment - 1) / alignment * alignment;
  }

  void encodeTensorMap(const prong_tensor_map &map, const sdk::TensorExtent &extent,
                       sdk::EncodedTensorMap &encoded) override {
    nvidia::encodeTensorMap(kernel.driver, kernel.signature[map.base_argument], map, extent, encoded);
  }

private:
  const CudaKernel &kernel;
  cuda::Address scratch = 0;
  cuda::Stream scratchStream = nullptr;
};

CudaKernel::Instance::Instance(const Driver &driver, cuda::Context context, const std::string &cubin)
    : driver(driver), context(context) {
  driver.moduleLoadData(&module, cubin.c_str());
}

CudaKernel::CudaKernel(Driver &driver, int device, sdk::Artifact artifact)
    : driver(driver), device(device), cubin(artifact.section("cubin")), plan(std::move(artifact.plan)),
      signature(std::move(artifact.signature)) {
  if (plan.blocksPerCluster != 1)
    attributes.push_back({cuda::LaunchAttribute::Id::ClusterDimension, {plan.blocksPerCluster, 1, 1}});
  if (plan.cooperative)
    attributes.push_back({cuda::LaunchAttribute::Id::Cooperative, {1}});

  // A device that can reach pageable memory takes any pointer.
  if (!driver.attribute(device, DeviceAttribute::PageableMemoryAccess)) {
    pointers =
        std::vector<CheckedPointer>(std::ranges::count(signature, PRONG_ARGUMENT_POINTER, &sdk::ArgumentSpec::type));
    for (size_t argument = 0, found = 0; argument < signature.size(); ++argument)
      if (signature[argument].type == PRONG_ARGUMENT_POINTER)
        pointers[found++].argument = argument;
  }

  const ContextScope scope(driver, device);
  usual = &instanceIn(scope.context);
  if (plan.persistent)
    blocksAtOnce = countResidentBlocks(usual->function);
}

const CudaKernel::Instance &CudaKernel::instanceIn(cuda::Context context) {
  const std::scoped_lock lock(mutex);
  if (const auto found = std::ranges::find(instances, context, &Instance::context); found != instances.end())
    return *found;
  const cuda::RelaxedCapture relaxed(driver);
  std::list<Instance> loaded;
  Instance &instance = loaded.emplace_back(driver, context, cubin);
  driver.moduleGetFunction(&instance.function, instance.module, plan.entry.c_str());
  configure(instance.function);
  instances.splice(instances.end(), loaded);
  return instance;
}

void CudaKernel::configure(cuda::Function function) {
  const uint64_t sharedBytes = plan.sharedBytes + attribute(function, FunctionAttribute::SharedSizeBytes);
  if (const uint64_t limit = driver.attribute(device, DeviceAttribute::MaxSharedMemoryPerBlockOptin);
      sharedBytes > limit)
    throw sdk::Error::outOfResources("shared memory", sharedBytes, limit);
  if (const uint64_t limit = attribute(function, FunctionAttribute::MaxThreadsPerBlock); plan.threadsPerBlock > limit)
    throw sdk::Error::outOfResources("threads", plan.threadsPerBlock, limit);
  if (sharedBytes > kPortableSharedBytes)
    driver.funcSetAttribute(function, FunctionAttribute::MaxDynamicSharedSizeBytes, static_cast<int>(plan.sharedBytes));
  if (plan.blocksPerCluster > kPortableClusterBlocks)
    driver.funcSetAttribute(function, FunctionAttribute::NonPortableClusterSizeAllowed, 1);
}

int CudaKernel::attribute(cuda::Function function, FunctionAttribute attribute) const {
  int value = 0;
  driver.funcGetAttribute(&value, attribute, function);
  return value;
}

uint32_t CudaKernel::countResidentBlocks(cuda::Function function) const {
  int count = 0;
  if (plan.blocksPerCluster == 1) {
    driver.occupancyMaxActiveBlocksPerMultiprocessor(&count, function, static_cast<int>(plan.threadsPerBlock),
                                                     plan.sharedBytes);
    return count * driver.attribute(device, DeviceAttribute::MultiprocessorCount);
  }
  const cuda::LaunchConfig config = configOf({plan.blocksPerCluster, 1, 1}, nullptr);
  driver.occupancyMaxActiveClusters(&count, function, &config);
  return count * plan.blocksPerCluster;
}

sdk::Properties CudaKernel::properties() const {
  const ContextScope scope(driver, usual->context);
  const auto get = [&](FunctionAttribute which) { return int64_t{attribute(usual->function, which)}; };
  // Spills are counted in 32-bit words, as Triton counts them.
  return {{"registers", get(FunctionAttribute::NumRegs)},
          {"spills", get(FunctionAttribute::LocalSizeBytes) / 4},
          {"max_threads", get(FunctionAttribute::MaxThreadsPerBlock)}};
}

cuda::LaunchConfig CudaKernel::configOf(const std::array<uint32_t, 3> &blocks, cuda::Stream stream) const {
  return {.grid = blocks,
          .block = {plan.threadsPerBlock, 1, 1},
          .sharedBytes = static_cast<unsigned>(plan.sharedBytes),
          .stream = stream,
          .attributes = attributes.data(),
          .attributeCount = static_cast<unsigned>(attributes.size())};
}

void CudaKernel::launch(const prong_launch &launch) {
  cuda::Context current = nullptr;
  driver.ctxGetCurrent(&current);
  if (current == usual->context) [[likely]]
    return start(usual->function, launch);
  const ContextScope scope(driver, device);
  start(instanceIn(scope.context).function, launch);
}

void CudaKernel::start(cuda::Function function, const prong_launch &launch) {
  for (CheckedPointer &pointer : pointers) {
    const uint64_t address = launch.arguments[pointer.argument].bits;
    if (address >> kRegionBits != pointer.region.load(std::memory_order_relaxed) && address != 0) {
      checkPointer(pointer.argument, address);
      pointer.region.store(address >> kRegionBits, std::memory_order_relaxed);
    }
  }
  Resources resources(*this);
  sdk::LaunchFrame frame;
  sdk::evaluatePlan(plan, launch, resources, frame);
  const cuda::LaunchConfig config = configOf(frame.blocks, launch.stream);
  const Status status = driver.launchKernelEx.attempt(&config, function, frame.pointers.data(), nullptr);
  if (status != Status::Success) [[unlikely]]
    explainFailure(status, function, frame.blocks);
}

void CudaKernel::checkPointer(size_t argument, uint64_t address) const {
  const auto isKnown = [&](uint64_t candidate) {
    cuda::Address onDevice = 0;
    return driver.pointerGetAttribute.attempt(&onDevice, cuda::PointerAttribute::DevicePointer, candidate) !=
           Status::InvalidValue;
  };
  cuda::checkReachable(address, isKnown, argument, signature[argument].name, "cuda", device);
}

void CudaKernel::explainFailure(Status status, cuda::Function function, const std::array<uint32_t, 3> &blocks) const {
  if (status == Status::CooperativeLaunchTooLarge)
    throw sdk::Error::outOfResources("resident blocks", uint64_t{blocks[0]} * blocks[1] * blocks[2],
                                     countResidentBlocks(function));
  for (const auto &[axis, bound] :
       {std::pair(1, DeviceAttribute::MaxGridDimY), std::pair(2, DeviceAttribute::MaxGridDimZ)})
    if (const uint32_t limit = driver.attribute(device, bound); blocks[axis] > limit)
      throw sdk::Error::outOfResources("blocks on axis " + std::to_string(axis), blocks[axis], limit);
  driver.fail(status, driver.launchKernelEx.name);
}

} // namespace prong::nvidia
