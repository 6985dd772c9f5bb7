#include "sdk/codegen/simt/matrix/MatrixDot.h"

#include "sdk/codegen/simt/Exchange.h"
#include "sdk/codegen/simt/SharedTile.h"
#include "sdk/codegen/simt/Words.h"

namespace prong {

using llvm::Value;

MatrixDots::MatrixDots(Program &program) : program(program), places(program.plan.factors.homes.size()) {}

void MatrixDots::before(mlir::Operation *op) {
  const MatrixInstruction *directReader = nullptr;
  for (auto [home, place] : llvm::zip_equal(program.plan.factors.homes, places)) {
    if (home.first != op || place.base)
      continue;
    place.buffer = program.allocate(home.bytes, Home::kAlignment);
    place.base = program.addressOf(*place.buffer);
    program.barriers.before(place.buffer->write());
    writeShared(program, place.base, home.layout.place(program.layoutOf(home.tile)), program.registersOf(home.tile));
    directReader = home.directReader ? home.directReader : directReader;
  }
  if (directReader)
    directReader->publishShared(program.builder);
}

void MatrixDots::after(mlir::Operation *op) {
  for (auto [home, place] : llvm::zip_equal(program.plan.factors.homes, places))
    if (home.last == op && place.buffer)
      program.release(*place.buffer);
}

llvm::SmallVector<FactorBlock> MatrixDots::blocksOf(mlir::OpOperand &factor, const MatrixPlan &plan) {
  bool isA = factor.getOperandNumber() == 0;
  const LinearLayout &layout = isA ? plan.a : plan.b;
  const LinearLayout &fragment = isA ? plan.instruction->a : plan.instruction->b;
  const FactorView *view = program.plan.factors.viewOf(factor);
  llvm::Type *type = program.scalars.elementType(factor.get().getType());
  llvm::SmallVector<FactorBlock> blocks(static_cast<size_t>(plan.blocks) * plan.steps);

  if (!view || !view->isDirect) {
    Values registers = view ? readShared(program, places[view->home].base, view->layout.place(layout), type)
                            : exchange(program, program.tileOf(factor.get()), layout);
    for (auto [number, block] : llvm::enumerate(blocks))
      block.registers.assign(
          llvm::ArrayRef(registers).slice(number * fragment.numRegisters(), fragment.numRegisters()));
    return blocks;
  }

  const Home &home = program.plan.factors.homes[view->home];
  llvm::ArrayRef<int64_t> shape = tt::getShape(home.tile.getType());
  LinearLayout origins = view->layout.place(layout).map([&](BitVector32 offset) { return offset * bytesOf(type); });

  std::fill_n(origins.warps.begin(), fragment.warps.size(), 0);
  SharedBlock shared{
      .base = program.builder.CreatePtrAdd(places[view->home].base, program.applyLinear(program.warp(), origins.warps)),
      .contiguousAlongK = view->contiguousAlongK,
      .rowBytes = std::min<unsigned>(SharedLayout::kPanelBytes, shape[home.columnAxis] * bytesOf(type))};
  shared.panelBytes = shared.rowBytes * shape[home.rowAxis];
  for (auto [number, block] : llvm::enumerate(blocks)) {
    block.shared = shared;
    block.shared.offset = origins.elementOf(number * fragment.numRegisters());
  }
  return blocks;
}

void MatrixDots::lower(tt::DotOp op) {
  const MatrixPlan &plan = program.plan.matrices.find(op)->second;
  llvm::SmallVector<MemoryAccess> reads;
  for (mlir::OpOperand &factor : op->getOpOperands())
    if (const FactorView *view = program.plan.factors.viewOf(factor); view && places[view->home].buffer)
      reads.push_back(places[view->home].buffer->read());
  program.barriers.before(reads);

  llvm::SmallVector<FactorBlock> a = blocksOf(op.getAMutable(), plan), b = blocksOf(op.getBMutable(), plan);
  Values sums = exchange(program, program.tileOf(op.getC()), plan.c);
  unsigned perBlock = plan.instruction->c.numRegisters();
  llvm::SmallVector<BlockProduct, 0> products;
  for (size_t block = 0; block < plan.blocks; ++block)
    products.push_back({llvm::to_vector<4>(llvm::ArrayRef(a).slice(block * plan.steps, plan.steps)),
                        llvm::to_vector<4>(llvm::ArrayRef(b).slice(block * plan.steps, plan.steps)),
                        Values(llvm::ArrayRef(sums).slice(block * perBlock, perBlock))});

  auto prefetch = program.plan.prefetches.find(op->getParentOp());
  bool overlaps = prefetch != program.plan.prefetches.end() &&
                  (llvm::is_contained(prefetch->second.overlapped, op) || prefetch->second.covering == op);
  plan.instruction->multiply(program.builder, products, !overlaps);

  sums.clear();
  for (const BlockProduct &product : products)
    sums.append(product.sums);
  program.bind(op, rename(sums, plan.c, program.layoutOf(op)));
}

Values MatrixDots::finish(tt::DotOp op, llvm::ArrayRef<Value *> sums, unsigned pending) {
  return program.plan.matrices.find(op)->second.instruction->finish(program.builder, sums, pending);
}

} // namespace prong
