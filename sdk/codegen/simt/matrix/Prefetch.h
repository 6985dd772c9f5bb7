// Plans the software pipeline of a loop that feeds matrix instructions.
//
// A load whose address does not depend on the loop's real work is issued `stages - 1` iterations early, into a ring of
// buffers in shared memory. The ops that compute those addresses, the *producer*, run that far ahead of the rest.
#pragma once

#include "sdk/codegen/simt/Windows.h"
#include "sdk/codegen/simt/matrix/Boxes.h"
#include "sdk/codegen/simt/matrix/SharedFactors.h"

namespace prong {

struct KernelPlan;

struct PrefetchedLoad {
  tt::LoadOp op;
  SharedLayout layout;
  uint64_t slotBytes;
  /// The home that the ring stands in for, if the tile is a factor.
  std::optional<unsigned> home;
  /// Whether the machine copies it without passing it through registers.
  bool isAsync;
  /// The ops whose results the body reads from the ring: the load unless it is needed only in that home, and its
  /// conversions to other layouts.
  llvm::SmallVector<mlir::Operation *, 1> inRegisters;
};

struct Prefetch {
  unsigned stages = 0;
  /// The buffers in a ring: one for each stage, or only one, to which the next tile is written after a barrier.
  unsigned slots = 0;
  llvm::SmallVector<PrefetchedLoad, 2> loads;
  /// The producer, in the loop's order, and the positions of the carried values that it needs.
  llvm::SmallVector<mlir::Operation *> producer;
  llvm::SmallVector<unsigned> carried;
  /// The dots that only accumulate, and so may still be at work when the next iteration starts.
  llvm::SmallVector<tt::DotOp, 2> overlapped;
  /// Set if the copy engine does all the loads: the number of the first one's tensor map, which the others follow.
  std::optional<unsigned> firstMap;
  /// With the engine: the body's first dot, if the producer can run while that is at work.
  tt::DotOp covering;

  uint64_t slotBytes() const { return llvm::sum_of(llvm::map_range(loads, std::mem_fn(&PrefetchedLoad::slotBytes))); }
};

/// Whether `op` is cheap to run twice, and harmless to run for iterations that do not exist.
bool canRunAhead(mlir::Operation *op);

/// How many neighbours one copy of `op` into `shared` takes: they are contiguous on both sides, and have one mask.
unsigned copyLength(tt::LoadOp op, const SharedLayout &shared);

/// Fills in the plan's prefetches and tensor maps. In a loop that writes memory it takes only the loads that are
/// known to be unwritten. A loop's own `tt.num_stages` replaces `stages`, and `mostStages` limits either.
/// Gives the most shared memory that the author's stages stand for in any loop.
uint64_t planPrefetches(tt::FuncOp kernel, KernelPlan &plan, const Machine &machine, int64_t stages,
                        int64_t mostStages);

} // namespace prong
