// An AMD GPU, as the SIMT lowering sees it. Its warps are wavefronts, and its shared memory is the LDS.
#pragma once

#include "plugins/amd/Architecture.h"
#include "sdk/codegen/simt/Machine.h"

namespace prong::amd {

class AmdMachine final : public Machine {
public:
  explicit AmdMachine(Architecture architecture) : architecture(architecture) {}

  bool mayBeInstruction(llvm::StringRef word) const override { return !word.contains('.'); }

  // Threads.cpp
  MachineLimits limits() const override;
  void markKernel(llvm::Function &function, unsigned threads) const override;
  llvm::Value *threadId(Builder &builder) const override;
  llvm::Value *blockId(Builder &builder, unsigned axis) const override;
  llvm::Value *sameInWarp(Builder &builder, llvm::Value *value) const override;
  llvm::Value *shuffle(Builder &builder, llvm::Value *word, llvm::Value *distance) const override;
  void blockBarrier(Builder &builder) const override;
  void warpBarrier(Builder &builder) const override;

  // GlobalMemory.cpp
  llvm::Value *load(Builder &builder, const GlobalAccess &access, llvm::Value *other) const override;
  void store(Builder &builder, const GlobalAccess &access, llvm::Value *value) const override;
  llvm::StringRef scopeName(tt::MemSyncScope scope) const override;
  unsigned atomicVectorLimit(tt::AtomicRMWOp op) const override;
  llvm::Value *atomicUpdate(Builder &builder, tt::AtomicRMWOp op, llvm::Value *pointer,
                            llvm::Value *value) const override;
  bool takesWindow(mlir::Operation *op) const override;
  llvm::Value *atomicUpdateInWindow(Builder &builder, tt::AtomicRMWOp op, const GlobalAccess &access,
                                    llvm::Value *value) const override;

  // MatrixCores.cpp
  std::unique_ptr<MatrixInstruction> matrixInstruction(const DotProblem &problem) const override;

  // Arithmetic.cpp
  bool hasArithmetic(llvm::Type *type) const override { return type->isHalfTy(); }
  llvm::Value *emitMath(Builder &builder, const MathCall &call) const override;
  llvm::Value *emitConvert(Builder &builder, llvm::Value *value, mlir::Type from, mlir::Type to,
                           llvm::RoundingMode rounding) const override;
  llvm::Value *emitExtern(Builder &builder, llvm::StringRef symbol, llvm::ArrayRef<llvm::Value *> args,
                          llvm::Type *resultType) const override;

  // HostCalls.cpp
  void print(Builder &builder, llvm::StringRef format, llvm::ArrayRef<llvm::Value *> arguments) const override;
  void failAssertion(Builder &builder, const AssertSite &site) const override;
  /// Defines the function that `failAssertion` calls, if `module` declares it. It prints, and then traps.
  static void defineAssertFail(llvm::Module &module);

private:
  /// Whether the hardware converts and multiplies this 8-bit float: CDNA 3 has the FNUZ pair, and CDNA 4 the OCP pair.
  bool isNativeFp8(mlir::Type type) const;

  Architecture architecture;
};

} // namespace prong::amd
