// The author's promises about values: tt.divisibility, tt.contiguity and tt.constancy. Ops.h has their names.
#pragma once

#include "mlir/IR/Operation.h"

namespace prong::tt {

bool isHint(llvm::StringRef name);
bool hasHints(mlir::Operation *op);
void dropHints(mlir::Operation *op);

/// Whether `value` has a positive number for each axis of the only result of `op`.
bool isUsableHint(mlir::Operation *op, mlir::Attribute value);
/// Whether `value` is one positive number.
bool isUsableArgumentHint(mlir::Attribute value);

} // namespace prong::tt
