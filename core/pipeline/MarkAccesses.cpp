#include "core/pipeline/MarkAccesses.h"

#include "core/ir/MarkOps.h"
#include "core/pipeline/Steps.h"
#include "core/pipeline/TileBuilder.h"
#include "sdk/codegen/analysis/AffineForms.h"
#include "sdk/codegen/analysis/CarryOffsets.h"
#include "sdk/codegen/analysis/MemoryEffects.h"

using namespace mlir;

namespace prong::pipeline {
namespace {

Value guardOrTrue(TileBuilder &builder, Value guard) {
  return guard ? guard : builder.makeInteger(builder.getI1Type(), 1);
}

void markPointers(OpOperand &pointers, AffineForms &forms) {
  const std::optional<AffineForm> form = forms.form(pointers.get());
  if (!form)
    return;
  TileBuilder builder(pointers.getOwner());
  pointers.set(
      builder.make<tt::StridedOp>(pointers.get(), guardOrTrue(builder, form->guard), form->base, form->strides));
}

void markMask(OpOperand &mask, AffineForms &forms) {
  const std::optional<MaskBounds> box = forms.bounds(mask.get());
  if (!box)
    return;
  SmallVector<Value> bounds;
  for (auto [start, end] : llvm::zip_equal(box->lo, box->hi))
    bounds.append({start, end});
  TileBuilder builder(mask.getOwner());
  mask.set(builder.make<tt::BoundedOp>(mask.get(), guardOrTrue(builder, box->guard), bounds));
}

} // namespace

void markAccesses(ModuleOp module, const Capabilities &backend) {
  const bool marksPointers = llvm::is_contained(backend.ops, "strided");
  const bool marksMasks = llvm::is_contained(backend.ops, "bounded");
  if (!marksPointers && !marksMasks)
    return;
  removeMarks(module);
  for (tt::FuncOp kernel : module.getOps<tt::FuncOp>()) {
    if (kernel.isExternal())
      continue;
    carryOffsets(kernel);
    SmallVector<Operation *> accesses;
    kernel.walk([&](Operation *op) {
      if (isTileAccess(op))
        accesses.push_back(op);
    });
    AffineForms forms(kernel);
    for (Operation *access : accesses) {
      if (marksPointers)
        markPointers(access->getOpOperand(0), forms);
      if (OpOperand *mask = findMask(access); mask && marksMasks)
        markMask(*mask, forms);
    }
    removeDeadCode(kernel);
  }
}

void removeMarks(ModuleOp module) {
  module.walk([](Operation *op) {
    if (isa<tt::StridedOp, tt::BoundedOp>(op))
      replace(op, op->getOperand(0));
  });
}

} // namespace prong::pipeline
