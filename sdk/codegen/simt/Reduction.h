#pragma once

#include "sdk/codegen/simt/Program.h"

namespace prong {

/// Combines within each thread, then across lanes with shuffles. Where the axis spans warps, their partial results go
/// through shared memory once, and every warp finishes the job for itself. All holders of a result get the same bits.
llvm::LogicalResult lowerReduce(Program &program, tt::ReduceOp op);

} // namespace prong
