// Which tiles are kept in memory, which are computed where they are used, and when each is last read.
//
// A *stage* is one loop nest. Loads, stores, reductions, scans and dots are stages; elementwise ops and views are not,
// and are computed inside each stage that needs them. One that is costly and would be computed more than once is *kept*
// instead, by a stage of its own or on the way through a reduction. In a softmax:
//
//     row = load(...)                   used in place
//     peak = max(row)                   stage 1
//     weights = exp(row - peak)         kept, by stage 2
//     total = sum(weights)              stage 2
//     store(..., weights / total)       stage 3
#pragma once

#include "core/ir/Ops.h"
#include "sdk/codegen/analysis/DataFlow.h"

namespace prong::loops {

/// Ops are numbered in the order of the text. An op with regions also has a number after everything in them.
using Time = unsigned;

inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value value) { return tt::getShape(value.getType()); }

/// Whether each element of the result of `op`, which is no stage, needs only the same element of each operand.
bool readsInStep(mlir::Operation *op);

/// Roughly the instructions that `op`, which is no stage, takes for one vector.
unsigned costOf(mlir::Operation *op);

/// The axis of the operand that becomes the innermost one.
unsigned newInnermostAxis(tt::TransOp op);

/// Whether `tile` is a transposed matrix that only the dots beside it read, as a factor. They transpose it as they
/// pack.
bool isTransposedByDots(mlir::Value tile);

class Schedule {
public:
  explicit Schedule(tt::FuncOp kernel);

  Time startOf(mlir::Operation *op) const { return spans.at(op).first; }
  Time endOf(mlir::Operation *op) const { return spans.at(op).second; }

  /// Whether the results of `op` are tiles that any stage can compute at any position.
  bool isFusible(mlir::Operation *op) const { return fusible.contains(op); }
  /// Whether the result of a fusible op is kept by a stage of its own.
  bool hasOwnStage(mlir::Value tile) const { return kept.contains(tile) && !hosts.contains(tile); }
  /// The tiles that `op` keeps on its way.
  llvm::SmallVector<mlir::Value> keptBy(tt::ReduceOp op) const { return guests.lookup(op); }

  /// The last stage that reads a tile. A read inside a loop that the tile is outside of lasts until that loop ends.
  Time lastRead(mlir::Value tile) const { return lastReads.lookup(tile); }

  /// Stores of one shape and mask, with no other effect between them, share the stage of the last. For that one this
  /// gives them all, and for the others nothing.
  llvm::SmallVector<tt::StoreOp> storesOf(tt::StoreOp op) const { return storeGroups.lookup(op); }

  /// Whether `tile` only goes, element for element, into stores under `mask`, so that its dead elements do not matter.
  bool isOnlyStoredUnder(mlir::Value tile, mlir::Value mask) const { return storeMasks.lookup(tile) == mask; }

  /// Whether memory still holds what `op` loaded until its last reader starts, so that it need not be copied.
  bool isStable(tt::LoadOp op) const;

private:
  void number(mlir::Operation *op);
  void findFusible();
  void groupStores(mlir::Block &block);
  llvm::DenseSet<mlir::Value> findShared() const;
  void chooseKept();
  void findReaders();
  void findStoreMasks();
  mlir::Operation *stageOf(mlir::Operation *op) const { return lastStores.lookup_or(op, op); }

  llvm::SmallVector<mlir::Operation *> ops;
  Time clock = 0;
  llvm::DenseMap<mlir::Operation *, std::pair<Time, Time>> spans;
  llvm::DenseSet<mlir::Operation *> fusible;
  /// Tiles made of positions and scalars alone.
  llvm::DenseSet<mlir::Value> indexTiles;
  llvm::DenseSet<mlir::Value> kept;
  llvm::DenseMap<mlir::Value, mlir::Operation *> hosts;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value>> guests;
  llvm::DenseMap<mlir::Value, Time> lastReads;
  /// Tiles that a store reads for its pointers or its mask, and so while it writes.
  llvm::DenseSet<mlir::Value> steerStores;
  llvm::DenseMap<mlir::Value, mlir::Value> storeMasks;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<tt::StoreOp>> storeGroups;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> lastStores;
  /// The stages that change memory or order it, by time.
  std::map<Time, mlir::Operation *> writers;
};

} // namespace prong::loops
