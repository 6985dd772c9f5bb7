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

  /// A slot is full after so many `fillers` have each called `copy` or `callFull`.
  EngineRing(Program &program, const Prefetch &prefetch, llvm::Value *signals, unsigned fillers);

  /// A barrier must lie between each of these and any use of the ring.
  void makeSignals();
  void dropSignals();

  /// For each copy of one load, its place in the tensor map.
  using Coordinates = llvm::SmallVector<std::array<llvm::Value *, 4>, 4>;

  /// These two speak of the iteration whose producer has just run.
  llvm::Value *isBox(size_t load) const { return scalar(boxOf(load).guard); }
  Coordinates locate(size_t load);

  void waitUntilFree(RingPlace place);
  /// Then a warp starts the copies of one load; or else says that threads have done its share, or will.
  void copy(size_t load, const Coordinates &coordinates, llvm::Value *slot, llvm::Value *destination);
  void callFull(llvm::Value *slot, llvm::Value *predicate);

  void waitUntilFull(RingPlace place);
  /// Says that the warp has finished with `slot`, where `predicate` holds. All predicates may be null.
  void release(llvm::Value *slot, llvm::Value *predicate);
  void arriveAsWarp(llvm::Value *signal, llvm::Value *predicate);

private:
  enum class Signal : uint8_t { Full, Free };

  llvm::Value *signal(Signal kind, llvm::Value *slot);

  void forEachSignal(llvm::function_ref<void(Signal, llvm::Value *)> action);
  const Box &boxOf(size_t load) const { return program.plan.boxes.at(prefetch.loads[load].op); }
  llvm::Value *scalar(mlir::Value value) const { return program.registersOf(value).front(); }

  Program &program;
  llvm::IRBuilderBase &builder;
  const CopyEngine &engine;
  const Prefetch &prefetch;
  llvm::Value *signals;
  unsigned fillers;
};

} // namespace prong
