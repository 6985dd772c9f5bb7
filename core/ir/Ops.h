// The ops of the `tt` and `ttg` dialects. They are defined and described in Ops.td, MemoryOps.td and LayoutOps.td.
#pragma once

#include "core/ir/Types.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace prong::tt {

/// The memory that pointers address.
struct GlobalMemory : mlir::SideEffects::Resource::Base<GlobalMemory> {
  llvm::StringRef getName() final { return "GlobalMemory"; }
};

/// What print, assert and assume write to: it keeps them in place, and no load can see it.
struct OutsideWorld : mlir::SideEffects::Resource::Base<OutsideWorld> {
  llvm::StringRef getName() final { return "OutsideWorld"; }
};

/// The author's hints. On an op each is a DenseIntElementsAttr with one positive value per axis of its only result (one
/// for a scalar). On a kernel's argument each is a positive IntegerAttr.
inline constexpr llvm::StringLiteral kDivisibility = "tt.divisibility";
inline constexpr llvm::StringLiteral kContiguity = "tt.contiguity";
inline constexpr llvm::StringLiteral kConstancy = "tt.constancy";
/// On a pointer argument: the bits that suffice for a byte offset into its storage.
inline constexpr llvm::StringLiteral kPointerRange = "tt.pointer_range";
/// On a loop: how many iterations' loads may be in flight.
inline constexpr llvm::StringLiteral kStages = "tt.num_stages";

/// The `libname` of a tt.extern_elementwise whose symbol is portable.
inline constexpr llvm::StringLiteral kPortableLibrary = "prong";

/// Whether `value` is a constant whose bits are all zero. A null value is not.
bool isZero(mlir::Value value);

} // namespace prong::tt

#define GET_OP_CLASSES
#include "core/ir/Ops.h.inc"

#include "core/ir/LayoutDialect.h.inc"
#define GET_OP_CLASSES
#include "core/ir/LayoutOps.h.inc"

namespace prong {

/// A single-threaded context with tt, ttg, arith, math and scf loaded.
std::unique_ptr<mlir::MLIRContext> createContext();

} // namespace prong
