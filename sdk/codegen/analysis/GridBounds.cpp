#include "sdk/codegen/analysis/GridBounds.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace prong {

constexpr StringLiteral kMostPrograms = "ttg.most_programs";
/// A larger factor is more likely a hash, which is meant to wrap.
constexpr int32_t kLargestBlock = 1 << 16;
/// For what is added to the product, and for the absent programs that fill up a last block.
constexpr int32_t kSparePrograms = 64;

void boundGrid(tt::FuncOp kernel) {
  std::array<int32_t, 3> most{INT32_MAX, INT32_MAX, INT32_MAX};
  kernel.walk([&](arith::MulIOp product) {
    auto id = product.getLhs().getDefiningOp<tt::GetProgramIdOp>();
    APInt block;
    if (id && matchPattern(product.getRhs(), m_ConstantInt(&block)) && block.sgt(1) && block.sle(kLargestBlock))
      most[id.getAxisAsInt()] =
          std::min(most[id.getAxisAsInt()], INT32_MAX / static_cast<int32_t>(block.getSExtValue()) - kSparePrograms);
  });
  kernel->setAttr(kMostPrograms, DenseI32ArrayAttr::get(kernel.getContext(), most));
}

int32_t mostPrograms(Operation *op, unsigned axis) {
  Operation *kernel = isa<tt::FuncOp>(op) ? op : op->getParentOfType<tt::FuncOp>();
  auto most = kernel->getAttrOfType<DenseI32ArrayAttr>(kMostPrograms);
  return most ? most[axis] : INT32_MAX;
}

} // namespace prong
