#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// Where a loop adds a reduction to a total that it does not otherwise read, each thread keeps a total of its own
/// elements, and the threads meet once, after the loop:
///
///     for ...: total += sum(x)    =>    for ...: own += sum of x within the thread
///                                       total += sum(own)
///
/// The same goes for a maximum, a minimum and the bitwise operations. A sum of floats is rounded in another order, as
/// any `sum` may be; types narrower than f32 are left alone. The kernel must have its layouts.
void deferRunningTotals(tt::FuncOp kernel);

} // namespace prong
