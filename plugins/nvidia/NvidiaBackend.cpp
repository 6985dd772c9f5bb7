#include "plugins/nvidia/NvidiaBackend.h"

#include "plugins/nvidia/NvidiaMachine.h"
#include "sdk/codegen/driver/BitcodeLibrary.h"
#include "sdk/codegen/simt/SimtCompilation.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

namespace prong::nvidia {
namespace {

constexpr const char *kPtxStage = "ptx";

/// The lowering's output is nearly clean, and ptxas does its own optimising.
constexpr llvm::StringLiteral kPasses = "function(sccp,adce,early-cse)";
/// libdevice asks for the architecture in its code, and is written for an optimiser.
constexpr llvm::StringLiteral kLibraryPasses = "nvvm-reflect,function(simplifycfg)",
                              kInlining = "function(simplifycfg),always-inline,globaldce";

MachineSpec machineSpec(const Architecture &architecture) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // LLVM has no other switch for 32-bit shared addresses. This copy of LLVM is the plugin's own.
    llvm::cl::getRegisteredOptions().lookup("nvptx-short-ptr")->addOccurrence(0, "", "true");
    // Proving that an address can be reused took a quarter of the time, and the lowering makes no poison.
    llvm::cl::getRegisteredOptions().lookup("enable-poison-reuse-guard")->addOccurrence(0, "", "false");
  });
  return {"nvptx64-nvidia-cuda", architecture.name, "+ptx" + std::to_string(architecture.ptxVersion)};
}

} // namespace

sdk::Description NvidiaBackend::describe(const sdk::Target &target) const {
  return SimtCompilation::describe(
      {.target = Architecture::of(target).target(),
       .stages = {kPtxStage, binary},
       .dotPrecisions = {"tf32", "tf32x3", "ieee", "bf16x3", "bf16x6"},
       .options = {{"maxnreg", 0, "The most registers that a thread may use, or 0 for no limit"},
                   {"enable_reflect_ftz", true, "Let exp2 give zero for a denormal"}},
       .fingerprint = toolkit.fingerprint()});
}

sdk::Artifact NvidiaBackend::compile(const sdk::CompileRequest &request) const {
  Architecture architecture = Architecture::of(request.target);
  NvidiaMachine machine(architecture);
  machine.flushesDenormals = request.options.get<bool>("enable_reflect_ftz");
  SimtCompilation job(request, machine, machineSpec(architecture));
  int64_t affordable = machine.limits().registersPerBlock / job.artifact.plan.threadsPerBlock;
  int64_t asked = request.options.get<int64_t>("maxnreg");
  if (asked > 0 && job.registerLimit > 0)
    return compile(job.withoutLimit());
  if (int64_t registers = asked > 0 ? asked : job.registerLimit; registers > 0)
    job.entry().addFnAttr("nvvm.maxnreg", std::to_string(std::min(registers, affordable)));

  if (job.needs("__nv_")) {
    job.link(toolkit.libdevice());
    job.optimize(kLibraryPasses);
    flattenShortBranches(*job.module);
    job.optimize(kInlining);
  }
  job.optimize(kPasses);
  job.keepLlvmIr();
  if (!request.wants(kPtxStage) && !request.wants(binary))
    return std::move(job.artifact);

  std::string ptx = job.take(job.generator.emitAssembly(*job.module));
  // Only ptxas can tell whether the limit holds, and the PTX that is shown should be what runs.
  if (request.wants(binary) || (job.registerLimit > 0 && toolkit.canAssemble())) {
    std::string cubin = toolkit.assemble(ptx, architecture, job.lineInfo(), job.registerLimit > 0);
    if (cubin.empty())
      return compile(job.withoutLimit());
    if (request.wants(binary))
      job.artifact.sections[binary] = std::move(cubin);
  }
  if (request.wants(kPtxStage))
    job.artifact.sections[kPtxStage] = std::move(ptx);
  return std::move(job.artifact);
}

} // namespace prong::nvidia
