// What the SIMT lowering needs to know of a GPU. A vendor implements this class; whatever has a default is portable
// LLVM IR, and is overridden only for speed.
#pragma once

#include "core/ir/Ops.h"
#include "sdk/codegen/scalar/ControlFlow.h"
#include "sdk/codegen/scalar/Printing.h"
#include "sdk/codegen/scalar/ScalarTarget.h"
#include "sdk/codegen/simt/matrix/CopyEngine.h"
#include "sdk/codegen/simt/matrix/MatrixInstruction.h"

#include "llvm/IR/DebugInfoMetadata.h"

namespace prong {

class Program;

struct MachineLimits {
  unsigned warpSize;
  unsigned threadsPerBlock;
  uint64_t sharedBytes;
  /// The 32-bit registers that the threads of one block can have between them.
  unsigned registersPerBlock = 65536;
  /// Set where turning an integer into a 16-bit float takes longer than three simple instructions.
  bool convertsIntegersSlowly = false;
  /// Set where loads run ahead through registers alone. Any `num_stages` above one then means one tile in shared memory
  /// and the next in registers, and a loop for which that is too much does without.
  bool stagesAreAWish = false;
  /// The shared memory that the system keeps for itself in each block, beyond `sharedBytes`.
  uint64_t reservedSharedBytes = 0;

  /// How many blocks with so much shared memory one multiprocessor has room for.
  uint64_t blocksThatFit(uint64_t bytes) const {
    return (sharedBytes + reservedSharedBytes) / (bytes + reservedSharedBytes);
  }
};

/// One thread's access to global memory: an integer or a vector of i32, aligned to its size.
struct GlobalAccess {
  llvm::Value *pointer;
  llvm::Type *type;
  /// Nothing is accessed where this i1 is false. Null means always.
  llvm::Value *predicate = nullptr;
  tt::CacheModifier cache = tt::CacheModifier::NONE;
  tt::EvictionPolicy eviction = tt::EvictionPolicy::NORMAL;
  bool isVolatile = false, isNonTemporal = false;
  /// Set if the access has a Window. Then `pointer` is the same for the whole warp, and these three numbers of bytes
  /// are added to it. Where the predicate is true, none is negative and the access ends within kWindowBytes.
  llvm::Value *threadOffset = nullptr;
  /// The same for the whole warp, or null.
  llvm::Value *uniformOffset = nullptr;
  unsigned constantOffset = 0;
};

class Machine : public ScalarTarget {
public:
  using Builder = llvm::IRBuilderBase;

  virtual MachineLimits limits() const = 0;
  unsigned pointerAddressSpace() const override { return 1; }
  virtual unsigned sharedAddressSpace() const { return 3; }

  /// Makes `function` a kernel that is launched with exactly `threads` threads in a block.
  virtual void markKernel(llvm::Function &function, unsigned threads) const = 0;
  /// Tells the code generator not to save registers for the sake of more blocks.
  virtual void spendRegisters(llvm::Function &function) const {}
  virtual llvm::DICompileUnit::DebugEmissionKind lineTableKind() const { return llvm::DICompileUnit::LineTablesOnly; }
  /// These give an i32. Blocks have one axis of threads.
  virtual llvm::Value *threadId(Builder &builder) const = 0;
  virtual llvm::Value *blockId(Builder &builder, unsigned axis) const = 0;
  /// Tells the code generator that all lanes of the warp hold one `value`, an i32 or a pointer.
  virtual llvm::Value *sameInWarp(Builder &builder, llvm::Value *value) const { return value; }

  /// The i32 `word` of the lane whose number is this lane's XOR `distance`. Every lane that has not ended takes part.
  virtual llvm::Value *shuffle(Builder &builder, llvm::Value *word, llvm::Value *distance) const = 0;
  /// Each waits for the other threads of the block, or of the warp, and orders their memory accesses.
  virtual void blockBarrier(Builder &builder) const = 0;
  virtual void warpBarrier(Builder &builder) const = 0;

  /// Gives `other`, of the access's type, where the predicate is false.
  virtual llvm::Value *load(Builder &builder, const GlobalAccess &access, llvm::Value *other) const;
  virtual void store(Builder &builder, const GlobalAccess &access, llvm::Value *value) const;
  /// Asks the cache for what the access would read, and does not wait.
  virtual bool canPrefetch() const { return false; }
  virtual void prefetch(Builder &builder, const GlobalAccess &access) const {}
  /// Whether `op`, a load, store or atomic update, should get a Window if one can be found. No volatile load may.
  virtual bool takesWindow(mlir::Operation *op) const { return false; }

  /// The best instruction for a dot, or null. The problem's M and N may be smaller than the instruction's, but not K.
  virtual std::unique_ptr<MatrixInstruction> matrixInstruction(const DotProblem &problem) const { return nullptr; }

  /// Copies that go from global to shared memory in the background, and write zeros where the predicate is false.
  /// A thread commits its copies in groups, and waits until at most `pending` of its groups are unfinished.
  virtual bool canCopyAsync(unsigned bytes) const { return false; }
  virtual void copyAsync(Builder &builder, llvm::Value *destination, const GlobalAccess &source) const {}
  virtual void commitCopies(Builder &builder) const {}
  virtual void waitForCopies(Builder &builder, unsigned pending) const {}

  /// Null for a machine that has none.
  virtual const CopyEngine *copyEngine() const { return nullptr; }

  /// Instructions with which a whole warp moves a tile's registers to or from shared memory: see SharedTile.h. Each
  /// declines, with nothing or false, if the offsets do not suit it.
  virtual Values readSharedTogether(Program &program, llvm::Value *base, const LinearLayout &offsets,
                                    llvm::Type *elementType) const {
    return {};
  }
  virtual bool writeSharedTogether(Program &program, llvm::Value *base, const LinearLayout &offsets,
                                   llvm::ArrayRef<llvm::Value *> registers) const {
    return false;
  }

  /// The name of LLVM's synchronisation scope.
  virtual llvm::StringRef scopeName(tt::MemSyncScope scope) const = 0;
  llvm::SyncScope::ID syncScope(Builder &builder, tt::MemSyncScope scope) const {
    return builder.getContext().getOrInsertSyncScopeID(scopeName(scope));
  }
  /// How many neighbouring elements one call of `atomicUpdate` takes at most.
  virtual unsigned atomicVectorLimit(tt::AtomicRMWOp op) const { return 1; }
  /// Does `op`, relaxed, on a scalar or a vector, and gives the old value.
  virtual llvm::Value *atomicUpdate(Builder &builder, tt::AtomicRMWOp op, llvm::Value *pointer,
                                    llvm::Value *value) const;

  /// The same on a scalar, with the ordering of `op` and no fence around it.
  virtual bool canOrderUpdate(tt::AtomicRMWOp op) const { return false; }
  virtual llvm::Value *orderedUpdate(Builder &builder, tt::AtomicRMWOp op, llvm::Value *pointer,
                                     llvm::Value *value) const {
    return nullptr;
  }
  /// Does `op`, relaxed, where it has a Window. Gives zero where the predicate is false.
  virtual llvm::Value *atomicUpdateInWindow(Builder &builder, tt::AtomicRMWOp op, const GlobalAccess &access,
                                            llvm::Value *value) const {
    return nullptr;
  }

  /// False for a word, such as `mov.b32`, that is not even spelled like one of this machine's instructions.
  virtual bool mayBeInstruction(llvm::StringRef word) const { return true; }

  /// Prints as C's printf would. The arguments are i32, i64, double or pointers.
  virtual void print(Builder &builder, llvm::StringRef format, llvm::ArrayRef<llvm::Value *> arguments) const = 0;
  /// Fails the launch. The call need not return.
  virtual void failAssertion(Builder &builder, const AssertSite &site) const = 0;
};

} // namespace prong
