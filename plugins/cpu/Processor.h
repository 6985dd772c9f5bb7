// What a cpu target means.
//
// Its arch is one of LLVM's names for an x86-64 or AArch64 processor, and each feature turns one of LLVM's instruction
// set extensions `on` or `off`: `cpu:x86-64-v3`, `cpu:neoverse-v2`, `cpu:znver4,avx512f=off`.
#pragma once

#include "prong/sdk/Target.h"
#include "sdk/codegen/driver/CodeGenerator.h"
#include "sdk/codegen/loops/LowerToLoops.h"

#include "llvm/MC/MCSubtargetInfo.h"

namespace prong::cpu {

class Processor {
public:
  /// An empty arch means this machine's, with `target`'s features on top. Throws sdk::Error for an unknown name.
  explicit Processor(sdk::Target target);

  /// This machine: its model, and the extensions in which it differs from that model, as a virtual machine may.
  static const Processor &host();

  const sdk::Target &getTarget() const { return target; }
  const MachineSpec &getSpec() const { return spec; }
  bool has(llvm::StringRef extension) const;
  loops::VectorMachine vectorMachine() const;

  /// Throws sdk::Error unless code for `other` runs here.
  void checkRuns(const Processor &other) const;

private:
  bool isX86() const { return subtarget->getTargetTriple().isX86(); }

  sdk::Target target;
  MachineSpec spec;
  std::unique_ptr<const llvm::MCSubtargetInfo> subtarget;
};

} // namespace prong::cpu
