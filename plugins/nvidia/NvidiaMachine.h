// An NVIDIA GPU, as the SIMT lowering sees it.
#pragma once

#include "plugins/nvidia/Architecture.h"
#include "sdk/codegen/simt/Machine.h"

namespace prong::nvidia {

class NvidiaMachine final : public Machine {
public:
  explicit NvidiaMachine(Architecture architecture) : architecture(std::move(architecture)) {}

  /// Whether `exp2` may give zero for a denormal.
  bool flushesDenormals = true;

  /// Only PTX's modifiers have underscores.
  bool mayBeInstruction(llvm::StringRef word) const override { return !word.split('.').first.contains('_'); }

  // Threads.cpp
  MachineLimits limits() const override;
  void markKernel(llvm::Function &function, unsigned threads) const override;
  void spendRegisters(llvm::Function &function) const override { function.addFnAttr("nvvm.minctasm", "1"); }
  /// With any more than directives, ptxas would not optimise.
  llvm::DICompileUnit::DebugEmissionKind lineTableKind() const override {
    return llvm::DICompileUnit::DebugDirectivesOnly;
  }
  llvm::Value *threadId(Builder &builder) const override;
  llvm::Value *blockId(Builder &builder, unsigned axis) const override;
  llvm::Value *sameInWarp(Builder &builder, llvm::Value *value) const override;
  llvm::Value *shuffle(Builder &builder, llvm::Value *word, llvm::Value *distance) const override;
  void blockBarrier(Builder &builder) const override;
  void warpBarrier(Builder &builder) const override;

  // GlobalMemory.cpp
  llvm::Value *load(Builder &builder, const GlobalAccess &access, llvm::Value *other) const override;
  void store(Builder &builder, const GlobalAccess &access, llvm::Value *value) const override;
  bool canPrefetch() const override { return true; }
  void prefetch(Builder &builder, const GlobalAccess &access) const override;
  llvm::StringRef scopeName(tt::MemSyncScope scope) const override;
  unsigned atomicVectorLimit(tt::AtomicRMWOp op) const override;
  llvm::Value *atomicUpdate(Builder &builder, tt::AtomicRMWOp op, llvm::Value *pointer,
                            llvm::Value *value) const override;
  bool canOrderUpdate(tt::AtomicRMWOp op) const override { return tt::getElementBitWidth(op.getType()) >= 32; }
  llvm::Value *orderedUpdate(Builder &builder, tt::AtomicRMWOp op, llvm::Value *pointer,
                             llvm::Value *value) const override;
  bool canCopyAsync(unsigned bytes) const override { return bytes >= 4; }
  void copyAsync(Builder &builder, llvm::Value *destination, const GlobalAccess &source) const override;
  void commitCopies(Builder &builder) const override;
  void waitForCopies(Builder &builder, unsigned pending) const override;

  // TensorCopies.cpp
  const CopyEngine *copyEngine() const override;

  // MatrixUnits.cpp
  std::unique_ptr<MatrixInstruction> matrixInstruction(const DotProblem &problem) const override;

  // MatrixMoves.cpp
  Values readSharedTogether(Program &program, llvm::Value *base, const LinearLayout &offsets,
                            llvm::Type *elementType) const override;
  bool writeSharedTogether(Program &program, llvm::Value *base, const LinearLayout &offsets,
                           llvm::ArrayRef<llvm::Value *> registers) const override;

  // Arithmetic.cpp
  bool hasArithmetic(llvm::Type *type) const override { return true; }
  llvm::Value *emitMath(Builder &builder, const MathCall &call) const override;
  llvm::Value *emitConvert(Builder &builder, llvm::Value *value, mlir::Type from, mlir::Type to,
                           llvm::RoundingMode rounding) const override;
  llvm::Value *emitExtern(Builder &builder, llvm::StringRef symbol, llvm::ArrayRef<llvm::Value *> args,
                          llvm::Type *resultType) const override;

  // SystemCalls.cpp
  void print(Builder &builder, llvm::StringRef format, llvm::ArrayRef<llvm::Value *> arguments) const override;
  void failAssertion(Builder &builder, const AssertSite &site) const override;

private:
  Architecture architecture;
};

} // namespace prong::nvidia
