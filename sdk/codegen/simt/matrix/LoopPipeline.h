// Emits the software pipeline that a Prefetch describes. With three stages, iteration i does:
//
//     wait for tile i; barrier                          wait for tile i; barrier
//     start copying tile i + 2                          start the dots on tile i
//     the body, on tile i                               wait for the dots on tile i - 1; barrier
//                                                       start copying tile i + 2
//
// The right is for overlapped dots. Either way, tile i + 2 takes the slot of tile i - 1, which everyone has finished.
// Where the copy engine fills the ring, its signals take the place of the barriers: see EngineRing.h.
#pragma once

#include "sdk/codegen/simt/matrix/LoopFeed.h"

namespace prong {

class LoopPipeline final : public LoopFeed {
public:
  LoopPipeline(Program &program, MatrixDots &dots, mlir::scf::ForOp loop, LowerOp lowerOp);

  /// Fills the first slots.
  llvm::FailureOr<Values> start() override;
  llvm::LogicalResult beginIteration(llvm::ArrayRef<llvm::Value *> carriedState) override;
  llvm::LogicalResult after(mlir::Operation *op) override;
  llvm::FailureOr<Values> endIteration() override;
  void finish(llvm::ArrayRef<llvm::Value *> lastState) override;

private:
  /// Where the producer is: its iteration, whether that exists, the slot it fills, and its carried values.
  struct State {
    llvm::Value *index, *exists;
    RingPlace place;
    /// With the copy engine: whether the body has run before, and whether the threads have had to copy a tile.
    llvm::Value *hasStarted, *hasFallenBack;
    Values carried;

    Values flatten() const;
    static State from(llvm::ArrayRef<llvm::Value *> values);
  };

  llvm::LogicalResult produce(bool async);
  void writeLoaded();
  void copyBoxes();
  void waitForOwnCopies();
  bool fillsLate() const;
  Values nextState();

  LoopRange range;
  /// Each load's ring, and then the engine's signals.
  llvm::SmallVector<SharedBuffer> buffers;
  bool anyAsync;
  std::optional<EngineRing> engine;

  State state{};
  Values nextCarried;
  /// The registers of each load that is on its way through them.
  llvm::SmallVector<std::pair<size_t, Values>> loaded;
};

} // namespace prong
