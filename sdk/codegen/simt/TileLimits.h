// The tiles that a GPU lowering refuses, before it spends time on them.
#pragma once

#include "core/ir/Ops.h"
#include "sdk/codegen/layout/ThreadShape.h"

namespace prong {

/// For the kernel as it is written: sizes are powers of two, and a thread's part of a tile fits its private memory.
llvm::LogicalResult checkTileSizes(tt::FuncOp kernel, ThreadShape threads);

/// For the kernel once its tiles are rolled, when each element that a thread has is an instruction of its own. Far past
/// what registers hold, the time that an assembler takes grows much faster than the code.
llvm::LogicalResult checkUnrolledSizes(tt::FuncOp kernel, ThreadShape threads);

} // namespace prong
