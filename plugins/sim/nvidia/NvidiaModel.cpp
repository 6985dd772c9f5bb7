#include "plugins/sim/nvidia/NvidiaModel.h"

#include "plugins/sim/machine/Console.h"
#include "plugins/sim/nvidia/Intrinsics.h"
#include "plugins/sim/nvidia/MatrixUnit.h"
#include "plugins/sim/nvidia/PtxEmitter.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace prong::sim {
namespace {

/// Answers libdevice's questions about how it is being compiled, as NVPTX would.
unsigned reflect(const CallInst &call) {
  StringRef question;
  getConstantStringInfo(call.getArgOperand(0), question);
  if (question == "__CUDA_ARCH")
    return 800;
  const StringRef flag = question == "__CUDA_FTZ" ? "nvvm-reflect-ftz" : "nvvm-reflect-prec-sqrt";
  const auto *answer = mdconst::extract_or_null<ConstantInt>(call.getModule()->getModuleFlag(flag));
  return answer ? answer->getZExtValue() : 0;
}

class NvidiaModel final : public Model {
public:
  unsigned warpSize() const override { return nvidiaWarpSize; }
  uint32_t maxLaterGridSize() const override { return UINT16_MAX; }

  Space spaceOf(unsigned addressSpace) const override {
    switch (addressSpace) {
    case NVPTXAS::ADDRESS_SPACE_GLOBAL: return Space::Global;
    case NVPTXAS::ADDRESS_SPACE_SHARED: return Space::Shared;
    default: return Space::Generic;
    }
  }

  bool rewriteCall(Rewriter &rewriter, CallInst &call) override {
    if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand())) {
      emitPtx(rewriter, call, parsed(rewriter, assembly->getAsmString()));
      return true;
    }
    const StringRef name = call.getCalledOperand()->getName();
    if ((name == "__nvvm_reflect" || name == "llvm.nvvm.reflect") && call.arg_size() == 1) {
      call.replaceAllUsesWith(ConstantInt::get(call.getType(), reflect(call)));
    } else if (name == "vprintf" && call.arg_size() == 2) {
      Value *count = rewriter.call(print, {call.getArgOperand(0), call.getArgOperand(1), rewriter.builder.getInt32(1)});
      if (call.getType() == count->getType())
        call.replaceAllUsesWith(count);
    } else if (name == "__assertfail" && call.arg_size() >= 3) {
      rewriter.assertionFails(call);
    } else if (name.starts_with("llvm.nvvm.")) {
      auto [spelling, isNew] = intrinsics.try_emplace(name);
      if (isNew)
        spelling->second = spellAsPtx(*call.getCalledFunction());
      if (spelling->second.empty())
        return false;
      emitPtx(rewriter, call, parsed(rewriter, spelling->second));
    } else {
      return false;
    }
    return true;
  }

private:
  ArrayRef<ptx::Statement> parsed(Rewriter &rewriter, StringRef text) {
    auto [entry, isNew] = programs.try_emplace(text);
    if (isNew) {
      Expected<std::vector<ptx::Statement>> statements = ptx::parse(entry->first());
      if (!statements)
        rewriter.unsupported(toString(statements.takeError()));
      entry->second = std::move(*statements);
    }
    return entry->second;
  }

  StringMap<std::string> intrinsics;
  StringMap<std::vector<ptx::Statement>> programs;
};

} // namespace

std::unique_ptr<Model> makeNvidiaModel() { return std::make_unique<NvidiaModel>(); }

} // namespace prong::sim
