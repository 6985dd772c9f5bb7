// The backend: the kit's loop lowering and LLVM's RISC-V code generator, then a linker.
#pragma once

#include <prong/sdk/ChildProcess.h>
#include <sdk/codegen/objects/CompileToObject.h>
#include <sdk/codegen/scalar/Lanes.h>

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/TargetSelect.h>

using namespace prong;

inline constexpr const char *kBinary = "riscv-elf";

/// The bits in a vector register. Code for fewer also runs on more.
inline unsigned vlenOf(const sdk::Target &target) {
  for (unsigned vlen : {128, 256, 512, 1024})
    if (target == sdk::Target{"riscv", "rv64gcv", 0, {{"vlen", std::to_string(vlen)}}})
      return vlen;
  throw sdk::Error::badInput("a riscv target is riscv:rv64gcv, with vlen=128, 256, 512 or 1024");
}

/// An erratum: QEMU 7.2 aborts at `vfcvt.rtz`, so what rounds a vector towards zero is done lane by lane.
inline void avoidErratum(llvm::Module &module) {
  using namespace llvm::PatternMatch;
  for (llvm::Function &function : module)
    for (llvm::Instruction &op : llvm::make_early_inc_range(llvm::instructions(function))) {
      bool isCast = llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(op);
      if (!op.getType()->isVectorTy() || !(isCast || match(&op, m_Intrinsic<llvm::Intrinsic::trunc>())))
        continue;
      llvm::IRBuilder<> builder(&op);
      op.replaceAllUsesWith(mapLanes(builder, op.getOperand(0), [&](llvm::ArrayRef<llvm::Value *> lane) {
        return isCast ? builder.CreateCast(llvm::cast<llvm::CastInst>(op).getOpcode(), lane[0],
                                           op.getType()->getScalarType())
                      : builder.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, lane[0]);
      }));
      op.eraseFromParent();
    }
}

struct Backend : sdk::Backend {
  using sdk::Backend::Backend;
  static constexpr std::array targets = {"riscv"};
  static constexpr const char *binary = kBinary;
  static sdk::Schema pluginSchema() { return {{"linker", "ld.lld-22", "The program that links kernels"}}; }

  sdk::Description describe(const sdk::Target &wanted) const override {
    sdk::Target target = wanted;
    target.features.try_emplace("vlen", "128");
    vlenOf(target);
    sdk::Description description = loops::describeObjects(target, kBinary);
    description.options.push_back({"lmul", 2, "How many vector registers are used as one: 1, 2, 4 or 8"});
    description.fingerprint = runLinker({"--version"});
    return description;
  }

  sdk::Artifact compile(const sdk::CompileRequest &request) const override {
    [[maybe_unused]] static const bool isReady = (LLVMInitializeRISCVTargetInfo(), LLVMInitializeRISCVTarget(),
                                                  LLVMInitializeRISCVTargetMC(), LLVMInitializeRISCVAsmPrinter(), true);
    int64_t lmul = request.options.get<int64_t>("lmul");
    if (lmul != 1 && lmul != 2 && lmul != 4 && lmul != 8)
      throw sdk::Error::badInput("the option 'lmul' must be 1, 2, 4 or 8, not " + std::to_string(lmul));
    unsigned vlen = vlenOf(request.target), group = lmul;
    MachineSpec spec{"riscv64-unknown-linux-gnu", "generic-rv64",
                     "+m,+a,+f,+d,+c,+v,+zfhmin,+zvfhmin,+zvl" + std::to_string(vlen) + "b"};
    loops::VectorMachine vectors{.vectorBits = vlen * group, .vectorRegisters = 32 / group, .maskedElementBits = 8};
    Compilation job(request);
    sdk::Artifact artifact = loops::compileToObject(job, request, kBinary, spec, vectors, ScalarTarget(), avoidErratum);
    if (request.wants(kBinary))
      artifact.sections[kBinary] = runLinker({"-shared", "/dev/stdin", "-o", "-"}, artifact.section(kBinary));

    // One persistent block runs all the programs, and keeps their tiles in scratch memory.
    sdk::LaunchPlan &plan = artifact.plan;
    plan.persistent = true;
    plan.scratchBytesPerBlock = std::exchange(plan.sharedBytes, 0);
    plan.scratchAlignment = loops::kScratchAlignment;
    plan.parameters.insert(plan.parameters.begin(),
                           {plan.gridSize(0), plan.gridSize(1), plan.gridSize(2), plan.scratch()});
    return artifact;
  }

  std::string runLinker(sdk::Names words, std::string_view input = {}) const {
    words.insert(words.begin(), pluginOptions().get<std::string>("linker"));
    sdk::ChildResult result = sdk::runProgram(words, input);
    if (result.status != 0)
      throw sdk::Error::pluginFault(words[0] + " " + result.ending + ": " + result.errors);
    return result.output;
  }
};
