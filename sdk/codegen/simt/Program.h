// The state of one kernel's lowering, and what every part of it needs: the threads, shared memory and the values.
#pragma once

#include "sdk/codegen/scalar/LineTable.h"
#include "sdk/codegen/scalar/ScalarEmitter.h"
#include "sdk/codegen/simt/KernelPlan.h"
#include "sdk/codegen/simt/SharedMemory.h"

namespace prong {

/// One thread's part of a tile: a scalar for each register of a canonical layout. Every thread holds a scalar whole.
struct Tile {
  Values registers;
  LinearLayout layout;
};

using ProgramIds = std::array<llvm::Value *, 3>;

class Program {
public:
  /// Starts the body of `function`, whose parameters are the kernel's, the plan's tensor maps, and the launch grid's
  /// three sizes. `lines` may be null.
  Program(llvm::Function &function, const Machine &machine, const KernelPlan &plan, bool enableFpFusion,
          LineTable *lines);
  /// Ends the body, and gives the bytes of shared memory that a block needs.
  uint64_t finish();

  llvm::IRBuilder<> builder;
  const Machine &machine;
  const KernelPlan &plan;
  const Geometry geometry;
  ScalarEmitter scalars;
  Barriers barriers;
  /// Whoever lowers ops out of their turn, or for another thread, saves this, and puts it back.
  struct Bindings {
    ProgramIds programIds{};
    llvm::Value *thread = nullptr;
    llvm::DenseMap<mlir::Value, Values> values;
  } bindings;
  /// While a pipeline runs ahead of its loop: whether that iteration exists. Loads read nothing where it does not.
  llvm::Value *iterationExists = nullptr;

  /// Attributes what is emitted next to the source line of `op`.
  void setLocation(mlir::Operation *op);

  llvm::Value *programId(unsigned axis) const { return bindings.programIds[axis]; }
  llvm::Value *gridSize(unsigned axis) const { return gridSizes[axis]; }
  llvm::Value *parameter(unsigned index) const { return function.getArg(index); }
  llvm::Value *tensorMap(unsigned index) const {
    return parameter(function.arg_size() - 3 - plan.tensorMaps.size() + index);
  }
  /// The thread's number within its program.
  llvm::Value *thread() const { return bindings.thread; }

  /// The number of its warp. Where a copy engine is used, the code generator knows that all lanes agree on it.
  llvm::Value *warp() const { return warpNumber; }

  /// In a persistent block: the thread's group, which for the producer is one past the last, and the memory of them
  /// all.
  llvm::Value *group() const { return groupNumber; }
  llvm::Value *commonShared() const { return blockShared; }

  LinearLayout layoutOf(mlir::Value value);
  const Values &registersOf(mlir::Value value) const { return bindings.values.at(value); }
  Tile tileOf(mlir::Value value) { return {registersOf(value), layoutOf(value)}; }
  void bind(mlir::Value value, Values registers) { bindings.values[value] = std::move(registers); }
  /// The same for several values, whose registers follow one another.
  Values registersOfAll(mlir::ValueRange all) const;
  void bindAll(mlir::ValueRange all, llvm::ArrayRef<llvm::Value *> registers);

  /// The XOR of those `bases` whose bits are set in the i32 `number`. Its higher bits do not count.
  llvm::Value *applyLinear(llvm::Value *number, llvm::ArrayRef<BitVector32> bases);
  llvm::Value *applyToThread(llvm::ArrayRef<BitVector32> bases) { return applyLinear(bindings.thread, bases); }
  /// For each register of `layout`, the index that it stands for.
  Values indices(const LinearLayout &layout);
  /// Whether none of `bits` is set in the thread's number, or null if there are no bits. With `copyBits` of a layout,
  /// it picks the *primary* threads, which hold each element once between them.
  llvm::Value *hasNoneOf(unsigned bits);
  /// The conjunction of two predicates, where null is true.
  llvm::Value *both(llvm::Value *first, llvm::Value *second);
  /// Runs `body` where `predicate` holds.
  void when(llvm::Value *predicate, llvm::function_ref<void()> body);

  LoopRange rangeOf(mlir::scf::ForOp loop) const;
  /// `emitFor`, with the barriers that order one iteration before the next.
  llvm::FailureOr<Values>
  emitLoop(const LoopRange &range, llvm::ArrayRef<llvm::Value *> initial,
           llvm::function_ref<llvm::FailureOr<Values>(llvm::Value *, llvm::ArrayRef<llvm::Value *>)> body);

  /// The caller announces its accesses to `barriers`, and releases the buffer after the last.
  SharedBuffer allocate(uint64_t bytes, uint64_t alignment = 16) {
    return shared.allocate(bytes, alignment, barriers.pending());
  }
  void release(const SharedBuffer &buffer) { shared.release(buffer); }
  llvm::Value *addressOf(const SharedBuffer &buffer);

  /// Runs the combiner of a reduction or a scan on one element of each operand from either side.
  llvm::FailureOr<Values> combine(mlir::Region &combiner, llvm::ArrayRef<llvm::Value *> left,
                                  llvm::ArrayRef<llvm::Value *> right);

private:
  void synchronize();
  void shareBlock(llvm::Value *place, uint64_t commonBytes);
  void startLongProgramsFirst(unsigned axis);

  llvm::Function &function;
  LineTable *lines;
  SharedMemory shared;
  std::array<llvm::Value *, 3> gridSizes{};
  llvm::Value *warpNumber = nullptr, *groupNumber = nullptr;
  llvm::Value *blockShared = nullptr, *sharedBase = nullptr;
  /// Where programs share a block: the multiplication by a program's shared bytes, which only `finish` knows.
  llvm::Instruction *sharedOffset = nullptr;
  llvm::DenseMap<mlir::Type, LinearLayout> layouts;
};

} // namespace prong
