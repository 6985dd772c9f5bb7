#include "sdk/codegen/simt/LowerToSimt.h"

#include "sdk/codegen/driver/Diagnostics.h"
#include "sdk/codegen/simt/BlockLowering.h"

using namespace mlir;

namespace prong {

/// Assemblers take fewer characters in a symbol than Python does in a name.
static std::string symbolFor(StringRef name) {
  std::string symbol =
      name.empty() || name == "_" || !(llvm::isAlpha(name.front()) || name.front() == '_') ? "kernel_" : "";
  for (char character : name)
    symbol += llvm::isAlnum(character) ? character : '_';
  return symbol;
}

static llvm::Function *declareKernel(tt::FuncOp kernel, const Machine &machine, sdk::LaunchPlan &launch,
                                     llvm::Module &module) {
  llvm::IRBuilder<> types(module.getContext());
  ScalarEmitter scalars(types, machine, false);
  SmallVector<llvm::Type *> parameters;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    parameters.push_back(scalars.storageType(type));
    launch.parameters.push_back(sdk::LaunchPlan::argument(index));
  }
  for (size_t map = 0; map < launch.tensorMaps.size(); ++map) {
    parameters.push_back(types.getPtrTy());
    launch.parameters.push_back(sdk::LaunchPlan::tensorMap(map));
  }
  for (unsigned axis = 0; axis < 3; ++axis) {
    parameters.push_back(types.getInt32Ty());
    launch.parameters.push_back(sdk::LaunchPlan::gridSize(axis));
  }
  llvm::Function *function = llvm::Function::Create(llvm::FunctionType::get(types.getVoidTy(), parameters, false),
                                                    llvm::Function::ExternalLinkage, launch.entry, module);
  function->setDoesNotThrow();
  for (size_t map = 0; map < launch.tensorMaps.size(); ++map)
    machine.copyEngine()->markTensorMap(*function->getArg(kernel.getNumArguments() + map));
  machine.markKernel(*function, launch.threadsPerBlock);
  return function;
}

static FailureOr<sdk::LaunchPlan> emitKernel(tt::FuncOp kernel, const KernelPlan &plan, const Machine &machine,
                                             const SimtOptions &options, llvm::Module &module) {
  sdk::LaunchPlan launch{.entry = symbolFor(kernel.getName()),
                         .threadsPerBlock = plan.threadsPerBlock(),
                         .programsPerBlock = plan.geometry.programsPerBlock,
                         .persistent = plan.persistence.has_value(),
                         .tensorMaps = plan.tensorMaps};
  llvm::Function *function = declareKernel(kernel, machine, launch, module);
  if (plan.spendsRegisters)
    machine.spendRegisters(*function);
  std::optional<LineTable> lines;
  if (options.lineInfo)
    lines.emplace(*function, kernel.getLoc(), machine.lineTableKind());
  Program program(*function, machine, plan, options.enableFpFusion, lines ? &*lines : nullptr);
  for (auto [argument, parameter] : llvm::zip_first(kernel.getArguments(), function->args()))
    program.bind(argument, {program.scalars.fromStorage(&parameter, argument.getType())});
  // The body may call a library function of the kernel's own name. It is then the kernel that LLVM renames.
  function->setName("");
  if (failed(lowerKernelBody(program, kernel.getBody().front())))
    return failure();
  function->setName(launch.entry);
  launch.entry = function->getName();
  launch.sharedBytes = program.finish();
  return launch;
}

/// Gives nothing for a kernel whose blocks cannot persist.
static std::optional<SimtKernel> emitPersistent(tt::FuncOp kernel, const KernelPlan &plan, const Machine &machine,
                                                const SimtOptions &options,
                                                function_ref<std::unique_ptr<llvm::Module>()> createModule) {
  // Only the code tells what a group needs, and the ring may then have to shrink.
  uint64_t groupBytes = 0;
  while (std::optional<KernelPlan> changed = planPersistence(kernel, plan, machine.limits(), groupBytes)) {
    std::unique_ptr<llvm::Module> module = createModule();
    FailureOr<sdk::LaunchPlan> launch = emitKernel(kernel, *changed, machine, options, *module);
    if (failed(launch))
      break;
    if (launch->sharedBytes <= machine.limits().sharedBytes)
      return SimtKernel{std::move(module), std::move(*launch), changed->registerLimit};
    uint64_t needed = (launch->sharedBytes - changed->persistence->commonBytes) / changed->persistence->groups;
    if (std::exchange(groupBytes, needed) >= needed)
      break;
  }
  return std::nullopt;
}

FailureOr<SimtKernel> lowerToSimt(tt::FuncOp kernel, KernelPlan plan, const Machine &machine,
                                  const SimtOptions &options,
                                  function_ref<std::unique_ptr<llvm::Module>()> createModule) {
  uint64_t limit = machine.limits().sharedBytes;
  // What the author asked for fits or is refused. If only the lowering's own buffers do not fit, stages make way.
  for (int64_t mostStages = INT32_MAX;;) {
    uint64_t asked = planPrefetches(kernel, plan, machine, options.numStages, mostStages);
    plan.registerLimit = 0;
    if (options.optimizations.secondBlock)
      makeRoomForSecondBlock(plan, machine.limits());
    unsigned deepest = 1;
    for (const Prefetch &prefetch : llvm::make_second_range(plan.prefetches))
      deepest = std::max(deepest, prefetch.stages);
    if (asked > limit && !machine.limits().stagesAreAWish)
      return emitOutOfResources(kernel.getLoc(), "shared memory", asked, limit);

    if (options.optimizations.persistentBlocks)
      if (std::optional<SimtKernel> persistent = emitPersistent(kernel, plan, machine, options, createModule))
        return std::move(*persistent);
    std::unique_ptr<llvm::Module> module = createModule();
    FailureOr<sdk::LaunchPlan> launch = emitKernel(kernel, plan, machine, options, *module);
    if (failed(launch))
      return failure();
    if (launch->sharedBytes <= limit)
      return SimtKernel{std::move(module), std::move(*launch), plan.registerLimit};
    if (deepest > 1) {
      mostStages = std::min<uint64_t>(deepest - 1, llvm::divideCeil(deepest * limit, launch->sharedBytes));
      continue;
    }
    SharedFactors fewer(plan.matrices, plan.boxes, /*frugal=*/true);
    if (fewer.homes.size() == plan.factors.homes.size())
      return emitOutOfResources(kernel.getLoc(), "shared memory", launch->sharedBytes, limit);
    plan.factors = std::move(fewer);
    mostStages = 1;
  }
}

} // namespace prong
