// A ring of buffers that the copy engine fills.
//
// Each slot has two signals. *Full* ends a turn when the engine has written the slot, and *free* when every warp has
// finished reading it. Only the warps that start the copies wait for the second. So warps need no
// barrier and drift apart, and some work the matrix units while others do the arithmetic between two dots.
#pragma once

#include "sdk/codegen/simt/Program.h"

namespace prong {

/// A slot, and whether the ring has been gone round an odd number of times. Both are i32.
struct RingPlace {
  llvm::Value *slot, *isOddTurn;
};

class EngineRing {
public:
  static uint64_t signalBytes(const Prefetch &prefetch) {
    return uint64_t{2} * prefetch.slots * CopyEngine::kSignalBytes;
  }

  /// The first `copyingWarps` warps fill it, and each arrives once at a full signal.
  EngineRing(Program &program, const Prefetch &prefetch, llvm::Value *signals, unsigned copyingWarps);

  /// A barrier must lie between each of these and any use of the ring.
  void makeSignals();
  void dropSignals();

  /// Whether the engine can do the loads of the iteration whose producer has just run.
  llvm::Value *areBoxes();
  /// Where `predicate` holds, waits until the slot is free, and starts the copies to `destinations`. All predicates may
  /// be null.
  void fill(RingPlace place, llvm::ArrayRef<llvm::Value *> destinations, llvm::Value *predicate);
  /// For threads that copy the tiles themselves.
  void waitUntilFree(RingPlace place);
  void callFull(llvm::Value *slot);

  void waitUntilFull(RingPlace place);
  /// Says that the warp has finished with `slot`, where `predicate` holds.
  void release(llvm::Value *slot, llvm::Value *predicate);
  void arriveAsWarp(llvm::Value *signal, llvm::Value *predicate);

private:
  enum class Signal : uint8_t { Full, Free };

  llvm::Value *signal(Signal kind, llvm::Value *slot);
  llvm::Value *isCopyingWarp();
  void forEachSignal(llvm::function_ref<void(Signal, llvm::Value *)> action);
  void copy(size_t load, llvm::Value *destination, llvm::Value *full, llvm::Value *leader);
  llvm::Value *scalar(mlir::Value value) const { return program.registersOf(value).front(); }

  Program &program;
  llvm::IRBuilderBase &builder;
  const CopyEngine &engine;
  const Prefetch &prefetch;
  llvm::Value *signals;
  unsigned copyingWarps;
};

} // namespace prong
