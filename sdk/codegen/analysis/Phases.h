// Whether the elements of a tile of addresses all lie at the same place in their records.
#pragma once

#include "sdk/codegen/analysis/TileFacts.h"

namespace prong {

/// Scalar integers such that, where `period` divides them all, any two of `pointers` are a multiple of `period`
/// elements apart. Nothing if there are none. `period` is a power of two, up to 256.
///
/// For `p + row[:, None] * width + 2 * column[None, :]` and a period of 2, that is `width`. Were it odd, one row's even
/// elements could be another's odd ones, and a store to each kind would not be free to change places with the other.
std::optional<llvm::SmallVector<mlir::Value>> findPhaseConditions(mlir::Value pointers, int64_t period,
                                                                  const TileFacts &facts);

} // namespace prong
