#include "sdk/codegen/driver/CodeGenerator.h"

#include "sdk/codegen/driver/Diagnostics.h"
#include "sdk/codegen/driver/LlvmErrors.h"
#include "sdk/codegen/driver/MakeOnce.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

#include <mutex>

using namespace llvm;

namespace prong {
namespace {

/// The target machines that no compile is using. One cannot be shared, and a new one must first build its tables.
class MachinePool {
public:
  /// Never destroyed, since another thread may be compiling while the process exits.
  static MachinePool &get() {
    static auto *pool = new MachinePool;
    return *pool;
  }

  std::unique_ptr<TargetMachine> take(const MachineSpec &spec) {
    std::scoped_lock lock(mutex);
    auto node = idle.extract(spec);
    return node ? std::move(node.mapped()) : nullptr;
  }

  void give(MachineSpec spec, std::unique_ptr<TargetMachine> machine) {
    std::scoped_lock lock(mutex);
    idle.emplace(std::move(spec), std::move(machine));
  }

private:
  std::mutex mutex;
  std::multimap<MachineSpec, std::unique_ptr<TargetMachine>> idle;
};

/// Takes a target's passes, but for those that would cost much and give little.
class LeanPassManager : public legacy::PassManager {
public:
  explicit LeanPassManager(const Module &module) : isLong(module.getInstructionCount() > kLongFunction) {}

  void add(Pass *pass) override {
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    StringRef name = info ? info->getPassArgument() : "";
    // A line table has no variables to track. Straight-line strength reduction takes quadratic time and memory.
    if (name == "livedebugvalues" || (name == "slsr" && isLong))
      delete pass;
    else
      legacy::PassManager::add(pass);
  }

private:
  static constexpr unsigned kLongFunction = 4000;
  bool isLong;
};

/// CodeGenPrepare starts a function over after each change to its blocks, unless it takes the function for a huge one,
/// which by default is much too late. LLVM has no other switch for that, and this copy of it is the plugin's own.
void lowerHugeFunctionThreshold() {
  static std::once_flag once;
  std::call_once(once, [] { cl::getRegisteredOptions().lookup("cgpp-huge-func")->addOccurrence(0, "", "200"); });
}

} // namespace

FailureOr<CodeGenerator> CodeGenerator::acquire(const MachineSpec &spec, mlir::Location location) {
  lowerHugeFunctionThreshold();
  if (std::unique_ptr<TargetMachine> machine = MachinePool::get().take(spec))
    return CodeGenerator(spec, std::move(machine), location);

  Triple triple(spec.triple);
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return emitBackendFault(location) << error;
  if (!std::unique_ptr<MCSubtargetInfo>(target->createMCSubtargetInfo(triple, "", ""))->isCPUStringValid(spec.cpu))
    return emitBadInput(location) << "LLVM has no processor '" << spec.cpu << "' for " << spec.triple;
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Standard;
  std::unique_ptr<TargetMachine> machine(
      target->createTargetMachine(triple, spec.cpu, spec.features, options, Reloc::PIC_, std::nullopt, spec.level));
  if (!machine)
    return emitBackendFault(location) << "LLVM's code generator for " << spec.triple << " is not initialised";
  return CodeGenerator(spec, std::move(machine), location);
}

CodeGenerator::~CodeGenerator() {
  if (machine)
    MachinePool::get().give(std::move(spec), std::move(machine));
}

std::unique_ptr<Module> CodeGenerator::createModule(StringRef name, LLVMContext &context) const {
  auto module = std::make_unique<Module>(name, context);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  return module;
}

LogicalResult CodeGenerator::optimize(Module &module, StringRef passes) const {
  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyModule(module, &stream))
    return emitBackendFault(location) << "the lowering made invalid LLVM IR: " << StringRef(problems).take_front(2000);

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraphs, modules);
  ModulePassManager manager;
  if (Error error = builder.parsePassPipeline(manager, passes))
    return emitBackendFault(location) << toString(std::move(error));
  return reportLlvmErrors(module.getContext(), location, [&] { manager.run(module, modules); });
}

FailureOr<std::string> CodeGenerator::emit(Module &module, CodeGenFileType type) const {
  auto describe = [&](raw_ostream &stream) {
    stream << formatv("{0} {1} {2} {3} {4}\n", spec.triple, spec.cpu, spec.features, to_underlying(spec.level),
                      to_underlying(type));
    WriteBitcodeToFile(module, stream);
  };
  return makeOnce(describe, [&] { return emitAfresh(module, type); });
}

FailureOr<std::string> CodeGenerator::emitAfresh(Module &module, CodeGenFileType type) const {
  SmallString<0> output;
  raw_svector_ostream stream(output);
  {
    // Assembly is buffered until the passes are destroyed.
    LeanPassManager manager(module);
    if (machine->addPassesToEmitFile(manager, stream, nullptr, type))
      return emitBackendFault(location) << "LLVM cannot write this kind of file for " << spec.triple;
    if (failed(reportLlvmErrors(module.getContext(), location, [&] { manager.run(module); })))
      return failure();
  }
  return std::string(output);
}

FailureOr<std::string> CodeGenerator::emitAssembly(Module &module) const {
  return emit(module, CodeGenFileType::AssemblyFile);
}

FailureOr<std::string> CodeGenerator::emitObject(Module &module) const {
  return emit(module, CodeGenFileType::ObjectFile);
}

std::string printModule(const Module &module) {
  std::string text;
  raw_string_ostream(text) << module;
  return text;
}

} // namespace prong
