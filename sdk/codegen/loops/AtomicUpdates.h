// Atomic updates whose old values nobody reads. A processor's atomic instructions take tens of cycles for one element,
// and there are three ways round them.
//
// *Saving up.* Kernels often end by adding their part to a small result that all programs share. Nothing in the program
// can tell when such a last update takes effect, and other programs cannot count on it before the launch ends. So a
// thread keeps the addresses and operands, folds in those of later programs while the addresses stay the same, and
// applies them when the addresses change or it runs out of programs. Scattered elements, as in a histogram, are kept in
// a table by their address, and others by their place in the tile: a row at a time where they can be.
//
// *Looking first.* Most updates of a maximum or a minimum change nothing. Those that come last, or that order nothing,
// are left out if a plain load shows so.
//
// *Region locks.* If such updates are a kernel's only atomics and they cover rows, a thread locks the region of memory
// around an address and updates it with ordinary vector instructions. See `VectorMachine::hasRegionLocks`.
#pragma once

#include "sdk/codegen/loops/Access.h"

namespace prong::loops {

class AtomicUpdates {
public:
  /// Chooses the way for each update of `kernel`, and emits the code that runs before the first of the i64
  /// number of `programs`.
  AtomicUpdates(Tiles &tiles, const AccessFactsMap &facts, tt::FuncOp kernel, llvm::Value *programs);

  bool locksRegions() const { return lockedRegion != nullptr; }
  /// Whether `op` is one for `lower`.
  bool contains(tt::AtomicRMWOp op) const { return locksRegions() || pending.contains(op) || looksFirst.contains(op); }
  void lower(tt::AtomicRMWOp op);
  /// Emits the code that runs after the last program.
  void flush();

private:
  /// Here and below, a dead element has a null address.
  struct Pending {
    View addresses;
    View operands;
    /// For a table by address, the i64 number of its entries that are used: a power of two.
    llvm::Value *tableSize = nullptr;
    /// For an update by rows, which has one address for each: how many elements from there on are live.
    std::optional<View> counts;
  };
  /// Whether `op` is done under locks, and its live elements are likely to be the starts of contiguous rows.
  bool isByRows(tt::AtomicRMWOp op) const;
  void lowerVectors(tt::AtomicRMWOp op, const Prefetches &prefetches);
  void lowerRows(tt::AtomicRMWOp op, const LiveBox &live, const Prefetches &prefetches);
  /// Updates the i64 `count` elements at `address` with those at `operands`.
  void applyRow(tt::AtomicRMWOp op, llvm::Value *address, llvm::Value *operands, llvm::Value *count);
  void applySavedRow(tt::AtomicRMWOp op, const Pending &saved, const Position &row);
  Nest nestOf(tt::AtomicRMWOp op, llvm::ArrayRef<int64_t> shape) const;
  using ElementUpdate = llvm::function_ref<void(llvm::Value *address, llvm::Value *operand)>;
  void forEachLive(llvm::Value *addresses, llvm::Value *operands, ElementUpdate update);
  void saveUp(tt::AtomicRMWOp op, const Position &at, llvm::Value *addresses, llvm::Value *operands);
  void apply(tt::AtomicRMWOp op, llvm::Value *addresses, llvm::Value *operands);
  /// Updates consecutive elements of one region.
  void applyRun(tt::AtomicRMWOp op, llvm::Value *address, llvm::Value *operands);
  /// The same where the thread holds that region.
  void updateHeld(tt::AtomicRMWOp op, llvm::Value *address, llvm::Value *operands);
  llvm::Value *combine(tt::AtomicRMWOp op, llvm::Value *old, llvm::Value *operands);
  llvm::Value *regionOf(llvm::Value *address);
  void holdOnly(llvm::Value *region);

  Tiles &tiles;
  llvm::IRBuilderBase &builder;
  const AccessFactsMap &facts;
  llvm::SmallMapVector<mlir::Operation *, Pending, 1> pending;
  llvm::SmallPtrSet<mlir::Operation *, 2> looksFirst;
  /// Points to the number of the region that the thread holds, or to 0.
  llvm::Value *lockedRegion = nullptr;
};

} // namespace prong::loops
