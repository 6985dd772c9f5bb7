// What ops do to memory, and which memory they do it to.
#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// What running an op, with everything nested in it, may do besides giving its results.
struct Effects {
  bool reads = false;
  bool writes = false;
  /// Other accesses must not move across it: a barrier, a volatile load, an atomic that is not relaxed.
  bool orders = false;
  /// It prints, or can stop the kernel.
  bool reports = false;

  bool any() const { return reads || writes || orders || reports; }
  Effects &operator|=(const Effects &other);
  bool operator==(const Effects &) const = default;
};

/// Assembly and extern calls that are not marked pure, and unknown ops, may do everything.
Effects effectsOf(mlir::Operation *op);
Effects effectsOf(mlir::Region &region);

/// Whether `op` accesses memory through a tile of pointers, its first operand.
bool isTileAccess(mlir::Operation *op);

/// The mask of an access through pointers. Null if it has none.
mlir::OpOperand *findMask(mlir::Operation *op);

/// The kernel arguments that a pointer may have been derived from: both `a` and `b` for `where(c, a + i, b)`.
///
/// Two arguments may still be the same memory. Different origins say which pairs a run-time check has to compare, and
/// do not replace that check.
struct PointerOrigins {
  /// Argument numbers, ascending.
  llvm::SmallVector<unsigned, 2> arguments;
  /// It may also have been loaded, or made from an integer, and so point anywhere.
  bool unknown = false;
};

/// Follows a pointer, or a tile of them, back through offsets, views, selects, branches and loops.
PointerOrigins originsOf(mlir::Value pointer);

/// What ties a kernel to the author's own geometry.
struct KernelTraits {
  bool hasInlineAssembly = false;
  bool hasBarrier = false;
  /// An `scf.while` reads memory, so one program may be waiting for another.
  bool maySpin = false;

  bool tiesGeometry() const { return hasInlineAssembly || hasBarrier || maySpin; }
};

KernelTraits traitsOf(tt::FuncOp func);

} // namespace prong
