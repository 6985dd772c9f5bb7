// A unit that copies whole boxes of a tensor to shared memory, and the signals through which threads work with it.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace prong {

/// A *signal* is 8 bytes of shared memory that count arrivals. Once it has as many as it was made for, and every byte
/// that they announced, its *turn* ends and the next begins. What came before an arrival is ordered before whatever
/// follows the wait for that turn.
class CopyEngine {
public:
  using Builder = llvm::IRBuilderBase;
  static constexpr unsigned kSignalBytes = 8;
  /// The fewest warps that can give up their registers.
  static constexpr unsigned kProducerWarps = 4;

  virtual ~CopyEngine() = default;

  /// Makes `parameter`, a pointer, stand for a tensor map that the launch passes by value.
  virtual void markTensorMap(llvm::Argument &parameter) const = 0;
  /// Orders what the thread has done to any memory before what the engine does after the next barrier.
  virtual void publish(Builder &builder) const = 0;

  virtual void makeSignal(Builder &builder, llvm::Value *signal, unsigned arrivals) const = 0;
  virtual void dropSignal(Builder &builder, llvm::Value *signal) const = 0;
  /// Arrives where `predicate` holds, or always if it is null, and announces `bytes`.
  virtual void arrive(Builder &builder, llvm::Value *signal, llvm::Value *predicate, unsigned bytes) const = 0;
  /// The whole warp waits until the turn whose lowest bit is the i32 `isOdd` has ended. For a new signal, an odd one
  /// has.
  virtual void wait(Builder &builder, llvm::Value *signal, llvm::Value *isOdd) const = 0;

  /// The blocks on axis 0.
  virtual llvm::Value *blockCount(Builder &builder) const = 0;
  /// A barrier among the block's `threads` that make up `group`, an i32 from 0.
  virtual void groupBarrier(Builder &builder, llvm::Value *group, unsigned threads) const = 0;
  /// Gives each thread `count` registers, a multiple of 8. To grow, it waits until others of the block have shrunk.
  /// kProducerWarps warps do this together.
  virtual void resizeRegisters(Builder &builder, unsigned count, bool grows) const = 0;

  /// Like Machine::copyAsync for 16 aligned bytes, of which only the first `count`, an i32, are read.
  virtual void copyPiece(Builder &builder, llvm::Value *destination, llvm::Value *source, llvm::Value *count) const = 0;

  /// An i1 that is true in one lane of the warp.
  virtual llvm::Value *electLane(Builder &builder) const = 0;
  /// Starts copying the box at the i32 `coordinates` of `map`. Its bytes go to `signal`, those out of bounds included.
  virtual void copy(Builder &builder, llvm::Value *destination, llvm::Value *map,
                    llvm::ArrayRef<llvm::Value *> coordinates, llvm::Value *signal, llvm::Value *predicate) const = 0;
};

} // namespace prong
