// The GPU lowering: from a kernel in Prong IR to one LLVM function, for any machine with lanes, warps and shared
// memory.
#pragma once

#include "prong/sdk/LaunchPlan.h"
#include "sdk/codegen/simt/KernelPlan.h"
#include "sdk/codegen/simt/Optimizations.h"

namespace prong {

struct SimtOptions {
  /// The author's number of warps in a program.
  int64_t numWarps = 4;
  /// The buffers in the ring of a pipelined load.
  int64_t numStages = 3;
  bool enableFpFusion = true;
  bool lineInfo = true;
  Optimizations optimizations;
};

/// Chooses the geometry and the matrix instructions, and gives every tile of `kernel` a layout.
llvm::FailureOr<KernelPlan> layOutKernel(tt::FuncOp kernel, const Machine &machine, const SimtOptions &options);

struct SimtKernel {
  std::unique_ptr<llvm::Module> module;
  sdk::LaunchPlan launch;
  /// See KernelPlan::registerLimit.
  unsigned registerLimit = 0;
};

/// Emits a kernel that has been laid out, into a module from `createModule`, and says how to launch it.
llvm::FailureOr<SimtKernel> lowerToSimt(tt::FuncOp kernel, KernelPlan plan, const Machine &machine,
                                        const SimtOptions &options,
                                        llvm::function_ref<std::unique_ptr<llvm::Module>()> createModule);

} // namespace prong
