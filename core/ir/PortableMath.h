// The maths functions that have one name on every backend. A call of NVIDIA's `__nv_tanhf` or of AMD's
// `__ocml_tanh_f32` reaches a backend as tt.extern_elementwise with libname "prong" and symbol "tanh".
#pragma once

#include "mlir/IR/TypeRange.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace prong {

/// The symbol that reads a steady clock, in nanoseconds as an i64. A program's call gives all of it one value.
inline constexpr llvm::StringLiteral kClockSymbol = "prong_clock";

struct MathFunction {
  /// C's name for the double version, where C has one; else CUDA's. The function is as precise as C libraries make it,
  /// but `fast_X` may be a hardware approximation of X.
  llvm::StringLiteral name;
  /// A letter for the result and then one for each operand: `f` is f32 or f64, the same throughout; `n` is i32 or i64,
  /// the same throughout; `i` is i32; `l` is i64. The result of a predicate such as `isnan` is i32: zero for false.
  llvm::StringLiteral signature;

  /// Whether a call with these scalar or tile types fits the signature.
  bool accepts(mlir::TypeRange operands, mlir::Type result) const;
};

/// The function with a portable name, or null.
const MathFunction *findMathFunction(llvm::StringRef name);

/// The function that a `__nv_*` or `__ocml_*` symbol stands for, or null.
const MathFunction *findVendorMathFunction(llvm::StringRef symbol);

/// The `__nv_*` symbol of the function `name`, where its first operand has `width` bits.
std::string getLibdeviceSymbol(llvm::StringRef name, unsigned width);

} // namespace prong
