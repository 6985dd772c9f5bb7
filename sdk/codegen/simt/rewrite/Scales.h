// Saves the multiplication of a softmax's scores, by scaling their maximum and fusing the rest into the subtraction.
//
//     s = where(mask, x * c, -inf)          s = where(mask, x * (plain ? 1 : c), -inf)
//     m = max(s)                            d = plain ? c : 1
//     p = exp2(s - peak)                    m = max(s) * d
//                                           p = exp2(s * (huge(m) ? d : 1) * (huge(m) ? 1 : d) - peak)
//
// `plain` says that the mask is all true, and c positive and finite. Rounding keeps the order, so m is unchanged. A
// huge score is rounded before the subtraction as its maximum was, since the difference could overflow the exponential.
#pragma once

#include "sdk/codegen/layout/VectorWidth.h"

namespace prong {

/// `guards` has those of the selects. Erases no op.
void foldScales(tt::FuncOp kernel, const Guards &guards);

/// Whether `op` multiplies by something that is usually 1, so that a thread does well to look first.
bool isUsuallyByOne(mlir::Operation *op);

} // namespace prong
