// The programs of a persistent block. Of n blocks, block b has those at b, b + n, b + 2n, ... in the grid's order.
#pragma once

#include "sdk/codegen/simt/Program.h"

namespace prong {

/// Runs `step` as every `stride`th of the block's programs from the `first`, with the values that it gave last.
llvm::FailureOr<Values> forEachProgram(Program &program, llvm::Value *first, unsigned stride, const Values &initial,
                                       llvm::function_ref<llvm::FailureOr<Values>(llvm::ArrayRef<llvm::Value *>)> step);

} // namespace prong
