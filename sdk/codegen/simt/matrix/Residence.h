// Plans what fills the gaps in a block's use of the matrix units: the block's next program, or a second block.
#pragma once

#include "sdk/codegen/simt/Machine.h"

namespace prong {

struct KernelPlan;

/// How a block runs many programs: see ProgramLoop.h.
struct Persistence {
  mlir::scf::ForOp loop;
  /// The ops before the loop that its producer needs, in their order.
  llvm::SmallVector<mlir::Operation *> head;
  /// Each group has the threads of one program.
  unsigned groups = 1, producerThreads = 0;
  /// What each thread has, once the producer's have given up theirs.
  unsigned groupRegisters = 0, producerRegisters = 0;
  /// Set if programs share one load along axis 0 of the grid and another along axis 1. They then run in bands that are
  /// a few programs wide, so that those at work together load few different tiles.
  bool runsInBands = false;
  /// The start of shared memory holds the ring, its margins, and then the signals: the ring's, and at the end one for
  /// each group's turn.
  uint64_t commonBytes = 0;
  static constexpr uint64_t kSignalRoom = 1024;
};

/// `plan`, which has its prefetches, changed so that blocks persist. That is for a kernel that is one product with
/// large tiles: its only pipelined loop loads only boxes, and is equally long in all programs. The ring takes
/// the room that `groupBytes` for each group leave.
std::optional<KernelPlan> planPersistence(tt::FuncOp kernel, const KernelPlan &plan, const MachineLimits &limits,
                                          uint64_t groupBytes);

/// A loop with arithmetic between its dots runs best beside another block. If two would fit with fewer stages and with
/// a limit on registers, gives the plan both.
void makeRoomForSecondBlock(KernelPlan &plan, const MachineLimits &limits);

} // namespace prong
