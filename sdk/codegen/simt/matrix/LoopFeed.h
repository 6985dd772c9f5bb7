// What gives a loop's iterations their tiles from a ring of buffers in shared memory. It is told of each step of the
// loop's lowering, and may carry a *state* through the iterations besides the loop's own values.
#pragma once

#include "sdk/codegen/simt/matrix/EngineRing.h"
#include "sdk/codegen/simt/matrix/MatrixDot.h"

namespace prong {

using LowerOp = llvm::function_ref<llvm::LogicalResult(mlir::Operation *)>;

class LoopFeed {
public:
  LoopFeed(Program &program, MatrixDots &dots, mlir::scf::ForOp loop, LowerOp lowerOp);
  virtual ~LoopFeed() = default;

  /// Before the loop. Gives the first state.
  virtual llvm::FailureOr<Values> start() = 0;
  /// The registers of the loop's own values before its first iteration.
  Values initialValues();
  /// Before the body, whose arguments are bound afterwards. Binds the prefetched loads.
  virtual llvm::LogicalResult beginIteration(llvm::ArrayRef<llvm::Value *> state) = 0;
  /// After each op of the body.
  virtual llvm::LogicalResult after(mlir::Operation *op) { return llvm::success(); }
  /// After the body, whose values it may unbind. Gives the next state.
  virtual llvm::FailureOr<Values> endIteration() = 0;
  /// After the loop, whose results are bound.
  virtual void finish(llvm::ArrayRef<llvm::Value *> lastState) = 0;

  // For whoever fills the ring.

  llvm::Value *slotAddress(size_t load, llvm::Value *slot);
  RingPlace placeAfter(RingPlace place);
  /// The first of the loop's carried values that the producer needs.
  Values firstOfProducer();
  /// Lowers the producer for one iteration, and gives those values for the next.
  llvm::FailureOr<Values> lowerProducer(llvm::Value *index, llvm::ArrayRef<llvm::Value *> carried);
  llvm::LogicalResult lowerAll(llvm::ArrayRef<mlir::Operation *> ops);

protected:
  /// Lets the body find the tiles in `slot`.
  void bindLoads(llvm::Value *slot);
  /// Waits for the dots of the last iteration but one; or after the loop, for all.
  void waitForEarlierDots();
  void waitForAllDots();

  Program &program;
  llvm::IRBuilderBase &builder;
  MatrixDots &dots;
  mlir::scf::ForOp loop;
  const Prefetch &prefetch;
  /// Where each load's first slot is.
  Values rings;

private:
  mlir::BlockArgument carriedSums(tt::DotOp dot);

  LowerOp lowerOp;
};

} // namespace prong
