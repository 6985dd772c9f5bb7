// The warps of a persistent block that fill its ring, for all iterations of all its programs.
#pragma once

#include "sdk/codegen/simt/matrix/LoopFeed.h"

namespace prong {

class Producer {
public:
  /// `margins` is the room that RowCopies needs beside the ring.
  Producer(Program &program, LoopFeed &feed, EngineRing &ring, llvm::Value *margins);

  llvm::LogicalResult emit();

private:
  /// Fills the slot at a place, and gives the next of the values that it is given.
  using Fill = llvm::function_ref<Values(RingPlace, llvm::ArrayRef<llvm::Value *>)>;

  llvm::FailureOr<Values> forEachIteration(const Values &initial, Fill fill);
  llvm::LogicalResult copyByEngine(size_t load);
  llvm::LogicalResult copyRows();
  void finishRows(llvm::ArrayRef<llvm::Value *> started, unsigned laterTiles);
  void copyElements(size_t number, llvm::Value *slot, unsigned threads);
  void publish(llvm::Value *slot);
  llvm::Value *marginOf(size_t load, llvm::Value *slot);

  Program &program;
  llvm::IRBuilderBase &builder;
  const Persistence &plan;
  const Prefetch &prefetch;
  LoopFeed &feed;
  EngineRing &ring;
  llvm::Value *margins;
};

} // namespace prong
