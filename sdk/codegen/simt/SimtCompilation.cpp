#include "sdk/codegen/simt/SimtCompilation.h"

#include "core/ir/ProngIr.h"
#include "prong/sdk/GridLimits.h"
#include "sdk/codegen/analysis/GridBounds.h"
#include "sdk/codegen/driver/BitcodeLibrary.h"
#include "sdk/codegen/driver/Diagnostics.h"
#include "sdk/codegen/simt/LowerToSimt.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

namespace prong {

constexpr const char *kLayoutStage = "ttgir";
/// More warps convert more of a tile at once, a new loop is given stages, and rolled tiles are stashed.
constexpr std::array kCostingSharedMemory{&Optimizations::fitGeometry, &Optimizations::combineAtomics,
                                          &Optimizations::rollTiles};

sdk::Description SimtCompilation::describe(sdk::Description own) {
  sdk::Schema options = commonOptions(/*lineInfo=*/true);
  for (const Optimizations::Option &option : Optimizations::kOptions)
    options.push_back({option.name, true, option.help});
  options.push_back({"launch_cooperative_grid", false, "Run all programs at once, or refuse the launch"});
  options.push_back(
      {"bound_grid", false, "Refuse a grid for which `program_id * BLOCK` leaves 32 bits, and count on that"});
  own.options.insert(own.options.begin(), options.begin(), options.end());
  own.stages.insert(own.stages.begin(), {kLayoutStage, PRONG_SECTION_LLVM_IR});
  own.ops.insert(own.ops.end(), {"atomic_load", "atomic_store"});
  own.types = allTypes();
  own.atomics = allAtomics();
  return own;
}

SimtCompilation::SimtCompilation(const sdk::CompileRequest &request, const Machine &machine, const MachineSpec &spec)
    : Compilation(request), generator(take(CodeGenerator::acquire(spec, getLocation()))), request(request) {
  SimtOptions chosen{
      .numWarps = numWarps(), .numStages = numStages(), .enableFpFusion = enableFpFusion(), .lineInfo = lineInfo()};
  for (const Optimizations::Option &option : Optimizations::kOptions)
    chosen.optimizations.*option.isOn = request.options.get<bool>(option.name);

  SimtKernel lowered = take(lowerToFit(machine, chosen));
  module = std::move(lowered.module);
  registerLimit = lowered.registerLimit;
  artifact.plan = std::move(lowered.launch);
  artifact.plan.cooperative = request.options.get<bool>("launch_cooperative_grid");
}

llvm::FailureOr<SimtKernel> SimtCompilation::lower(tt::FuncOp kernel, const Machine &machine,
                                                   const SimtOptions &chosen) {
  if (request.options.get<bool>("bound_grid")) {
    boundGrid(kernel);
    for (unsigned axis = 0; axis < 3; ++axis)
      artifact.metadata[sdk::kMostProgramsKeys[axis]] = int64_t{mostPrograms(kernel, axis)};
  }
  llvm::FailureOr<KernelPlan> plan = layOutKernel(kernel, machine, chosen);
  if (failed(plan))
    return llvm::failure();
  if (request.wants(kLayoutStage))
    artifact.sections[kLayoutStage] = llvm::formatv("{0}\n", *kernel->getParentOp());
  auto createModule = [&] { return generator.createModule(kernel.getName(), getLlvmContext()); };
  return lowerToSimt(kernel, std::move(*plan), machine, chosen, createModule);
}

llvm::FailureOr<SimtKernel> SimtCompilation::lowerToFit(const Machine &machine, SimtOptions chosen) {
  mlir::MLIRContext &context = *getKernel().getContext();
  std::optional<sdk::Error> shortage;
  bool isShort = false;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &diagnostic) {
    sdk::Error error = toError(diagnostic);
    isShort = error.kind == PRONG_ERROR_OUT_OF_RESOURCES;
    if (isShort && !shortage)
      shortage = error;
    return llvm::success(isShort);
  });
  llvm::FailureOr<SimtKernel> lowered = lower(getKernel(), machine, chosen);
  for (bool Optimizations::*isOn : kCostingSharedMemory) {
    if (failed(lowered) && isShort && std::exchange(chosen.optimizations.*isOn, false)) {
      mlir::OwningOpRef<mlir::ModuleOp> asWritten = readProngIr(request.ir, context);
      lowered = lower(*asWritten->getOps<tt::FuncOp>().begin(), machine, chosen);
    }
  }
  if (failed(lowered) && shortage)
    throw sdk::Error(*shortage);
  return lowered;
}

sdk::CompileRequest SimtCompilation::withoutLimit() const {
  sdk::CompileRequest changed = request;
  changed.options["persistent_blocks"] = changed.options["second_block"] = false;
  return changed;
}

bool SimtCompilation::needs(llvm::StringRef prefix) const {
  return llvm::any_of(*module, [&](const llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with(prefix);
  });
}

void SimtCompilation::link(llvm::StringRef bitcodePath) const {
  check(linkBitcodeLibrary(*module, bitcodePath, getLocation()));
}

void SimtCompilation::keepLlvmIr() {
  if (request.wants(PRONG_SECTION_LLVM_IR))
    artifact.sections[PRONG_SECTION_LLVM_IR] = printModule(*module);
}

void checkGpuTarget(const sdk::Target &target, unsigned warpSize) {
  if (target.warpSize != 0 && target.warpSize != warpSize)
    throw sdk::Error::badInput(llvm::formatv("a warp on {0} has {1} lanes, and the target asks for {2}", target.backend,
                                             warpSize, target.warpSize));
  if (!target.features.empty())
    throw sdk::Error::badInput(target.backend + " targets have no features, and this one has '" +
                               target.features.begin()->first + "'");
}

std::string fingerprintOfFiles(llvm::ArrayRef<std::string> paths) {
  // A program may be large. Its build id and the sizes of its parts are near the start.
  constexpr size_t kHashedBytes = 1 << 20;
  std::string text;
  for (const std::string &path : paths)
    if (auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false)) {
      llvm::StringRef content = (*file)->getBuffer();
      text += llvm::formatv("{0}:{1:x};", content.size(), llvm::xxh3_64bits(content.take_front(kHashedBytes)));
    }
  return text;
}

} // namespace prong
