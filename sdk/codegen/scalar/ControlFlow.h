// Structured control flow over lists of LLVM values. The builder must be at the end of a block with no terminator;
// each function leaves it so, in the block where control goes on. A callback starts the same way and may add blocks.
// When a callback fails, so does the function, and the IR is left unfinished. A callback that cannot fail may return
// plain `Values`.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/LogicalResult.h"

namespace prong {

using Values = llvm::SmallVector<llvm::Value *>;

/// Runs one of two branches, and gives what it yields. Both yield the same types.
llvm::FailureOr<Values> emitIf(llvm::IRBuilderBase &builder, llvm::Value *condition,
                               llvm::function_ref<llvm::FailureOr<Values>()> thenBranch,
                               llvm::function_ref<llvm::FailureOr<Values>()> elseBranch);

/// Runs `body` if `condition` holds.
void emitWhen(llvm::IRBuilderBase &builder, llvm::Value *condition, llvm::function_ref<void()> body);

/// The indices `lower`, `lower + step`, ... that are below `upper`. All three have one integer type, and the step is
/// positive. The index never wraps, however close `upper` is to the largest integer.
struct LoopRange {
  llvm::Value *lower;
  llvm::Value *upper;
  llvm::Value *step;
  bool isUnsigned = false;
  /// Tells the code generator not to unroll the loop.
  bool staysRolled = false;

  llvm::Value *isNotEmpty(llvm::IRBuilderBase &builder) const {
    return isUnsigned ? builder.CreateICmpULT(lower, upper) : builder.CreateICmpSLT(lower, upper);
  }
};

/// scf.for: `body` gets the index and the carried values, and yields the next ones. Gives the last ones, or `initial`
/// for an empty range. The test is at the bottom, behind a guard that is left out for constant bounds.
llvm::FailureOr<Values>
emitFor(llvm::IRBuilderBase &builder, const LoopRange &range, llvm::ArrayRef<llvm::Value *> initial,
        llvm::function_ref<llvm::FailureOr<Values>(llvm::Value *index, llvm::ArrayRef<llvm::Value *> carried)> body);

/// A counted loop that carries nothing.
void emitFor(llvm::IRBuilderBase &builder, const LoopRange &range, llvm::function_ref<void(llvm::Value *index)> body);

/// scf.while: `before` gets the carried values, and yields the i1 condition followed by the values that it forwards.
/// While the condition holds, `after` gets the forwarded values and yields the next carried ones. Gives the values
/// forwarded last.
llvm::FailureOr<Values> emitWhile(llvm::IRBuilderBase &builder, llvm::ArrayRef<llvm::Value *> initial,
                                  llvm::function_ref<llvm::FailureOr<Values>(llvm::ArrayRef<llvm::Value *>)> before,
                                  llvm::function_ref<llvm::FailureOr<Values>(llvm::ArrayRef<llvm::Value *>)> after);

/// Calls the internal function `name` on `args`, which keeps branches and bulk out of the caller. If the module lacks
/// it, `body` defines it: it gets a builder in the new function and the parameters, and gives the result.
llvm::CallInst *
callOutlined(llvm::IRBuilderBase &builder, const llvm::Twine &name, llvm::ArrayRef<llvm::Value *> args,
             llvm::Type *resultType,
             llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::ArrayRef<llvm::Value *>)> body);

} // namespace prong
