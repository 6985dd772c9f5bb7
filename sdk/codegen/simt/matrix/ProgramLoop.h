// Runs one program after another in a block that stays on its multiprocessor. The block's warps divide the work:
//
//     the producer                          each of one or two groups
//     for each program of the block:        for each of the block's programs in turn with the other group:
//       for each iteration:                   the program's head
//         wait until a slot is free           wait until the other group has started its last dot
//         start the copies                    for each iteration: wait until a slot is full; multiply; free a slot
//                                             the rest of the program
//
// So the ring stays full from one program to the next, and one group multiplies while the other stores its result.
#pragma once

#include "sdk/codegen/simt/matrix/LoopFeed.h"

namespace prong {

class ProgramLoop final : public LoopFeed {
public:
  ProgramLoop(Program &program, MatrixDots &dots, LowerOp lowerOp);

  /// Emits the whole kernel. `lowerProgram` lowers its body, and takes this as the feed of the pipelined loop.
  llvm::LogicalResult emit(llvm::function_ref<llvm::LogicalResult()> lowerProgram);

  llvm::FailureOr<Values> start() override;
  llvm::LogicalResult beginIteration(llvm::ArrayRef<llvm::Value *> state) override;
  llvm::FailureOr<Values> endIteration() override;
  void finish(llvm::ArrayRef<llvm::Value *> lastState) override;

private:
  RingPlace afterRuns(RingPlace from, llvm::Value *runs);
  llvm::Value *turnOf(llvm::Value *group);

  const Persistence &plan;
  const CopyEngine &engine;
  std::optional<EngineRing> ring;

  /// Where the first group's run starts, which the second's follows.
  RingPlace round{};
  /// The slot that the iteration reads, and the one before it in this run, if `hasStarted`.
  RingPlace place{};
  llvm::Value *previousSlot = nullptr, *hasStarted = nullptr;
  /// The parity with which the group waits for its turn.
  llvm::Value *isOddRun = nullptr;
};

} // namespace prong
