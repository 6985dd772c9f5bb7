// Everything that is decided about a kernel before any code is emitted.
#pragma once

#include "sdk/codegen/simt/Geometry.h"
#include "sdk/codegen/simt/matrix/Prefetch.h"

namespace prong {

struct KernelPlan {
  explicit KernelPlan(Geometry geometry) : geometry(geometry) {}

  Geometry geometry;
  /// On each axis of any grid that is launched.
  std::array<unsigned, 3> mostPrograms{};
  Guards guards;
  Windows windows;
  Boxes boxes;
  /// The dots that use a matrix instruction, in the kernel's order.
  MatrixPlans matrices;
  SharedFactors factors;
  llvm::DenseMap<mlir::Operation *, Prefetch> prefetches;
  /// What the copy engine is told of the loads that it does. The kernel takes these after its arguments.
  std::vector<prong_tensor_map> tensorMaps;
};

} // namespace prong
