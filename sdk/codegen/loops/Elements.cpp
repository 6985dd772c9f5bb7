// Ops that handle one element at a time.

#include "sdk/codegen/loops/Evaluator.h"
#include "sdk/codegen/loops/Folding.h"
#include "sdk/codegen/loops/Shuffles.h"
#include "sdk/codegen/loops/Stages.h"
#include "sdk/codegen/scalar/Atomics.h"
#include "sdk/codegen/scalar/Calls.h"
#include "sdk/codegen/scalar/Printing.h"

using namespace mlir;

namespace prong::loops {
namespace {

/// Runs `body` on each element of `shape`. What it gives is that element of `result`, which may be null or a scalar.
void mapElements(Tiles &tiles, ArrayRef<int64_t> shape, Value result,
                 function_ref<llvm::Value *(Evaluator &, const Position &)> body) {
  std::optional<Home> home;
  if (result && isTile(result) && !result.use_empty())
    home = tiles.allocate(result.getType());
  Nest::byElement(shape).emit(tiles.builder, [&](const Position &at) {
    Evaluator evaluator(tiles);
    llvm::Value *element = body(evaluator, at);
    if (home)
      home->view.write(tiles.builder, at, tiles.emitter.toStorage(element));
    else if (result && !isTile(result))
      tiles.bind(result, element);
  });
  if (home)
    tiles.bind(result, *home);
}

/// Does one element of a memory op, and gives the old value if it has one.
llvm::Value *accessElement(Tiles &tiles, Operation *op, const Position &at) {
  llvm::IRBuilderBase &builder = tiles.builder;
  Evaluator evaluator(tiles);
  auto get = [&](Value value) { return evaluator.get(value, at); };
  return llvm::TypeSwitch<Operation *, llvm::Value *>(op)
      .Case([&](tt::LoadOp load) {
        llvm::Type *type = tiles.emitter.storageType(load.getType());
        return tiles.emitter.fromStorage(builder.CreateLoad(type, get(load.getPtr()), load.getIsVolatile()),
                                         load.getType());
      })
      .Case([&](tt::StoreOp store) {
        return builder.CreateStore(evaluator.getStored(store.getValue(), at), get(store.getPtr()));
      })
      .Case([&](tt::AtomicRMWOp atomic) {
        llvm::Value *pointer = get(atomic.getPtr());
        return emitAtomicRmw(builder, atomic, pointer, get(atomic.getVal()), atomicOrdering(atomic.getSem()));
      })
      .Case([&](tt::AtomicCASOp atomic) {
        Values operands = evaluator.getWide(atomic->getOperands(), at);
        return emitAtomicCas(builder, operands[0], operands[1], operands[2], atomicOrdering(atomic.getSem()));
      })
      .DefaultUnreachable();
}

} // namespace

void lowerByElement(Tiles &tiles, Operation *op) {
  Value mask = llvm::TypeSwitch<Operation *, Value>(op)
                   .Case<tt::LoadOp, tt::StoreOp, tt::AtomicRMWOp>([](auto access) { return access.getMask(); })
                   .Default(Value());
  Value result = op->getNumResults() ? op->getResult(0) : Value();
  mapElements(tiles, shapeOf(op->getOperand(0)), result,
              [&](Evaluator &evaluator, const Position &at) -> llvm::Value * {
                llvm::Value *isLive = mask ? evaluator.get(mask, at) : tiles.builder.getTrue();
                auto access = [&] { return accessElement(tiles, op, at); };
                if (!result) {
                  emitWhen(tiles.builder, isLive, access);
                  return nullptr;
                }
                auto load = dyn_cast<tt::LoadOp>(op);
                return emitGuarded(tiles.builder, isLive, access,
                                   load && load.getOther()
                                       ? evaluator.get(load.getOther(), at)
                                       : llvm::Constant::getNullValue(tiles.emitter.elementType(result.getType())));
              });
}

// An index out of range gives some element of the tile.
void lowerGather(Tiles &tiles, tt::GatherOp op) {
  llvm::IRBuilderBase &builder = tiles.builder;
  int64_t size = shapeOf(op.getSrc())[op.getAxis()];
  mapElements(tiles, shapeOf(op), op, [&](Evaluator &evaluator, Position at) {
    llvm::Value *index = builder.CreateZExt(evaluator.get(op.getIndices(), at), builder.getInt64Ty());
    at.axes[op.getAxis()] = Coordinate::variable(builder.CreateURem(index, builder.getInt64(size)), size, 1);
    return evaluator.get(op.getSrc(), at);
  });
}

// What is masked off or out of range is counted in one more bin, past the end of the result.
void lowerHistogram(Tiles &tiles, tt::HistogramOp op) {
  llvm::IRBuilderBase &builder = tiles.builder;
  int64_t bins = op.getType().getNumElements();
  Home home = tiles.allocate(op.getType().clone({bins + 1}));
  View &counts = home.view;
  counts.shape = {bins};
  builder.CreateMemSet(counts.base, builder.getInt8(0), (bins + 1) * counts.elementBytes(builder), llvm::Align(1));

  ArrayRef<int64_t> shape = shapeOf(op.getSrc());
  llvm::Type *indexType = builder.getIntNTy(std::max(32U, tt::getElementBitWidth(op.getSrc().getType())));
  Prefetches prefetches = tiles.prefetchesFor({});
  Nest nest{Shape(shape), vectorBox(shape, tiles.nativeLanes())};
  nest.emit(builder, [&](const Position &at) {
    prefetches.emit(nest.shape, nest.box, at);
    Values operands = Evaluator(tiles).getWide(op->getOperands(), at);
    llvm::Value *indices = builder.CreateZExt(operands.front(), withLanes(indexType, at.lanes));
    llvm::Value *spare = llvm::ConstantInt::get(indices->getType(), bins);
    indices = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, indices, spare);
    if (op.getMask())
      indices = builder.CreateSelect(operands.back(), indices, spare);
    for (int lane : llvm::seq<int>(at.lanes)) {
      llvm::Value *index = builder.CreateZExt(pickLanes(builder, indices, lane), builder.getInt64Ty());
      llvm::Value *bin = builder.CreateGEP(counts.element, counts.base, index);
      llvm::Value *count = builder.CreateLoad(counts.element, bin);
      builder.CreateStore(builder.CreateAdd(count, llvm::ConstantInt::get(counts.element, 1)), bin);
    }
  });
  tiles.bind(op, home);
}

void lowerPrint(Tiles &tiles, tt::PrintOp op, ArrayRef<llvm::Value *> programIds) {
  llvm::IRBuilderBase &builder = tiles.builder;
  llvm::Module &module = *builder.GetInsertBlock()->getModule();
  auto print = [&](unsigned operand, ArrayRef<llvm::Value *> rest) {
    Values arguments{builder.CreateGlobalString(printFormat(op, operand))};
    llvm::append_range(arguments, llvm::concat<llvm::Value *const>(programIds, rest));
    auto *type = llvm::FunctionType::get(builder.getInt32Ty(), builder.getPtrTy(), /*isVarArg=*/true);
    return builder.CreateCall(module.getOrInsertFunction("printf", type), arguments);
  };

  if (op.getArgs().empty())
    print(0, {});
  for (auto [number, operand] : llvm::enumerate(op.getArgs()))
    mapElements(tiles, shapeOf(operand), {}, [&](Evaluator &evaluator, const Position &at) {
      Values rest;
      for (const Coordinate &axis : at.axes)
        rest.push_back(axis.emit(builder, builder.getInt32Ty()));
      rest.push_back(printArgument(tiles.emitter, op, number, evaluator.get(operand, at)));
      return print(number, rest);
    });
  callExternal(builder, "fflush", builder.getInt32Ty(), llvm::ConstantPointerNull::get(builder.getPtrTy()));
}

} // namespace prong::loops
