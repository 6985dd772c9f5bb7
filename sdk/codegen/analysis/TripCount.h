#pragma once

#include "core/ir/Ops.h"

namespace prong {

/// How often the body of a loop with constant bounds runs. MLIR's own count is wrong where the distance between the
/// bounds does not fit their type.
std::optional<uint64_t> countTrips(mlir::scf::ForOp loop);

} // namespace prong
