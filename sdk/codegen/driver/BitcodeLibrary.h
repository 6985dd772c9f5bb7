// Linking a vendor's library of LLVM bitcode, such as libdevice.
#pragma once

#include "mlir/IR/Location.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/LogicalResult.h"

namespace prong {

/// Defines the functions that `module` calls and the library at `path` has, and those that they need, with internal
/// linkage. No other body is read. Does nothing, and needs no file, if the module calls only intrinsics. The file stays
/// in memory until it changes on disk. Errors are diagnostics at `location`. Thread safe.
llvm::LogicalResult linkBitcodeLibrary(llvm::Module &module, llvm::StringRef path, mlir::Location location);

/// Moves both sides of each short if-else in the linked functions before its branch, which `simplifycfg` then turns
/// into selects. The lanes of a warp mostly take both anyway, and a branch keeps a tile's elements from overlapping.
void flattenShortBranches(llvm::Module &module);

} // namespace prong
