// The part of a compile that is the same for every GPU: from the request to LLVM IR and a launch plan.
//
//     SimtCompilation job(request, machine, spec);
//     job.optimize("function(early-cse)");
//     job.keepLlvmIr();
//     job.artifact.sections["acme-elf"] = job.take(job.generator.emitObject(*job.module));
//     return std::move(job.artifact);
#pragma once

#include "sdk/codegen/driver/CodeGenerator.h"
#include "sdk/codegen/driver/Compilation.h"
#include "sdk/codegen/simt/Machine.h"

namespace prong {

struct SimtKernel;
struct SimtOptions;

class SimtCompilation : public Compilation {
public:
  /// Adds to a backend's `own` description the stages, options, ops, types and atomics of the lowering.
  static sdk::Description describe(sdk::Description own);

  /// Lays out and lowers the request's kernel. Throws sdk::Error.
  SimtCompilation(const sdk::CompileRequest &request, const Machine &machine, const MachineSpec &spec);

  /// The request, less the optimisations that limit registers.
  sdk::CompileRequest withoutLimit() const;

  llvm::Function &entry() const { return *module->getFunction(artifact.plan.entry); }
  /// Whether the module declares a function whose name starts so.
  bool needs(llvm::StringRef prefix) const;
  void link(llvm::StringRef bitcodePath) const;
  void optimize(llvm::StringRef passes) const { check(generator.optimize(*module, passes)); }
  /// Makes the module as it is now the section that a simulator runs, if that is wanted.
  void keepLlvmIr();

  CodeGenerator generator;
  std::unique_ptr<llvm::Module> module;
  sdk::Artifact artifact;
  /// If not 0, the code was planned for so many registers in a thread. Should they be too few, it is better compiled
  /// again by `withoutLimit`.
  unsigned registerLimit = 0;

private:
  llvm::FailureOr<SimtKernel> lower(tt::FuncOp kernel, const Machine &machine, const SimtOptions &chosen);
  /// While the kernel does not fit, starts again with one optimisation fewer. Throws the first shortage if none helps.
  llvm::FailureOr<SimtKernel> lowerToFit(const Machine &machine, SimtOptions chosen);

  const sdk::CompileRequest &request;
};

/// Throws sdk::Error if `target` has features, or asks for another warp size.
void checkGpuTarget(const sdk::Target &target, unsigned warpSize);

/// Text that changes when any of the files does, for the fingerprint of a backend that reads or runs them.
std::string fingerprintOfFiles(llvm::ArrayRef<std::string> paths);

} // namespace prong
