// Everything that is decided about a kernel before any code is emitted.
#pragma once

#include "sdk/codegen/simt/Geometry.h"
#include "sdk/codegen/simt/matrix/Prefetch.h"
#include "sdk/codegen/simt/matrix/Residence.h"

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
  std::optional<Persistence> persistence;
  /// The most registers that a thread should have, or 0.
  unsigned registerLimit = 0;
  /// See RegisterUse.h.
  bool spendsRegisters = false;

  unsigned threadsPerBlock() const {
    return persistence ? persistence->groups * geometry.threads.count() + persistence->producerThreads
                       : geometry.threadsPerBlock();
  }

  /// Null unless `load` is a box that lies in its home as it does in memory.
  const Box *boxOf(const PrefetchedLoad &load) const {
    auto found = boxes.find(load.op);
    return load.home && found != boxes.end() && factors.homes[*load.home].columnAxis == found->second.columnAxis
               ? &found->second
               : nullptr;
  }

  /// All the values that the lowering of `op` reads.
  llvm::SmallVector<mlir::Value> operandsOf(mlir::Operation *op) const {
    llvm::SmallVector<mlir::Value> operands(op->getOperands());
    if (mlir::Value guard = guards.lookup(op))
      operands.push_back(guard);
    if (auto found = windows.find(op); found != windows.end())
      operands.append(found->second.scalars());
    if (auto found = boxes.find(op); found != boxes.end())
      operands.append(found->second.scalars());
    return operands;
  }
};

} // namespace prong
