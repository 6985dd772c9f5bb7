// Block pointers and tensor descriptors are both windows into a strided array. Each becomes a list of scalars. Loops
// and branches get further operands and results for those, and the old ones are left to die.
#include "core/pipeline/Expansions.h"
#include "core/pipeline/TileBuilder.h"
#include "sdk/codegen/analysis/IndexTiles.h"
#include "sdk/codegen/analysis/Rewriting.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace prong::pipeline {
namespace {

using Values = SmallVector<Value>;

/// A view of the scalars: a base, i64 sizes and i64 strides. Then come a block pointer's i64 offsets, or a descriptor's
/// two flags.
struct Window {
  ArrayRef<Value> parts;
  size_t rank;

  Value getBase() const { return parts.front(); }
  Value getSize(size_t axis) const { return parts[1 + axis]; }
  Value getStride(size_t axis) const { return parts[1 + rank + axis]; }
  ArrayRef<Value> getOffsets() const { return parts.take_back(rank); }
  Value padsWithNan() const { return parts[1 + (2 * rank)]; }
  Value roundsToTf32() const { return parts.back(); }
};

RankedTensorType getBlockType(Type window) {
  auto descriptor = dyn_cast<tt::TensorDescType>(window);
  return descriptor ? descriptor.getTileType() : cast<RankedTensorType>(tt::getLoadedType(window));
}

SmallVector<Type> getPartTypes(Type window) {
  const RankedTensorType block = getBlockType(window);
  const bool isDescriptor = isa<tt::TensorDescType>(window);
  SmallVector<Type> types = {tt::PointerType::get(block.getElementType())};
  types.append((isDescriptor ? 2 : 3) * block.getRank(), IntegerType::get(window.getContext(), 64));
  types.append(isDescriptor ? 2 : 0, IntegerType::get(window.getContext(), 1));
  return types;
}

Value makeRun(TileBuilder &builder, Value start, int64_t length) {
  const Value steps =
      symbolic::buildResize(builder, builder.make<tt::MakeRangeOp>(0, static_cast<int32_t>(length)), 64);
  return builder.make<arith::AddIOp>(builder.splatLike(steps.getType(), symbolic::buildResize(builder, start, 64)),
                                     steps);
}

struct Access {
  Value pointers;
  Value mask;
};

/// `coordinates` has a list of i64 for each axis, and the result has an element for each combination of them.
Access address(TileBuilder &builder, const Window &window, ArrayRef<Value> coordinates, ArrayRef<int32_t> checked) {
  const auto shape = llvm::map_to_vector(coordinates, [](Value list) { return tt::getShape(list.getType())[0]; });
  Access access = {builder.splatLike(RankedTensorType::get(shape, builder.getI1Type()), window.getBase()), nullptr};
  for (auto [axis, list] : llvm::enumerate(coordinates)) {
    auto spread = [&, along = axis](Value values) -> Value {
      for (unsigned other = 0; other < shape.size(); ++other)
        if (other != along)
          values = builder.make<tt::ExpandDimsOp>(values, other);
      return builder.make<tt::BroadcastOp>(RankedTensorType::get(shape, getElementTypeOrSelf(values)), values);
    };
    const Type type = list.getType();
    const Value offsets = builder.make<arith::MulIOp>(list, builder.splatLike(type, window.getStride(axis)));
    access.pointers = builder.make<tt::AddPtrOp>(access.pointers, spread(offsets));
    if (!llvm::is_contained(checked, axis))
      continue;
    const Value size = builder.splatLike(type, window.getSize(axis));
    const Value isAbove = builder.make<arith::CmpIOp>(arith::CmpIPredicate::sge, list, builder.makeZero(type));
    const Value isBelow = builder.make<arith::CmpIOp>(arith::CmpIPredicate::slt, list, size);
    access.mask = builder.both(access.mask, spread(builder.both(isAbove, isBelow)));
  }
  return access;
}

Value makeNan(TileBuilder &builder, Type type) {
  return builder.makeFloat(type, std::numeric_limits<double>::quiet_NaN());
}

/// To the nearest value with 10 bits of fraction, ties to even.
Value roundToTf32(TileBuilder &builder, Value value) {
  const Type type = tt::withElementType(value.getType(), builder.getI32Type());
  auto number = [&](int64_t constant) { return builder.makeInteger(type, constant); };
  const Value bits = builder.make<tt::BitcastOp>(type, value);
  const Value odd = builder.both(builder.make<arith::ShRUIOp>(bits, number(13)), number(1));
  const Value biased = builder.make<arith::AddIOp>(builder.make<arith::AddIOp>(bits, number(0xFFF)), odd);
  const Value rounded = builder.make<tt::BitcastOp>(value.getType(), builder.both(biased, number(~0x1FFF)));
  const Value isNan = builder.make<arith::CmpFOp>(arith::CmpFPredicate::UNO, value, value);
  return builder.make<arith::SelectOp>(isNan, value, rounded);
}

std::optional<tt::RMWOp> getUpdate(tt::DescriptorReduceKind kind, Type element) {
  using Kind = tt::DescriptorReduceKind;
  if (isa<FloatType>(element))
    return kind == Kind::ADD ? std::optional(tt::RMWOp::FADD) : std::nullopt;
  switch (kind) {
  case Kind::ADD: return tt::RMWOp::ADD;
  case Kind::MIN: return element.isUnsignedInteger() ? tt::RMWOp::UMIN : tt::RMWOp::MIN;
  case Kind::MAX: return element.isUnsignedInteger() ? tt::RMWOp::UMAX : tt::RMWOp::MAX;
  case Kind::AND: return tt::RMWOp::AND;
  case Kind::OR: return tt::RMWOp::OR;
  case Kind::XOR: return tt::RMWOp::XOR;
  default: return std::nullopt;
  }
}

void updateAtomically(TileBuilder &builder, tt::RMWOp update, Access access, Value operand) {
  builder.make<tt::AtomicRMWOp>(operand.getType(), update, access.pointers, operand, access.mask,
                                tt::MemSemantic::RELEASE, tt::MemSyncScope::GPU);
}

/// Positive floats are ordered as their bits are, taken for signed integers; negative ones as unsigned, in reverse.
/// An operand that is NaN changes nothing.
void keepExtremeFloat(TileBuilder &builder, bool isMax, Access access, Value operand) {
  const Type integer = builder.getIntegerType(tt::getElementBitWidth(operand.getType()));
  const Value bits = builder.make<tt::BitcastOp>(tt::withElementType(operand.getType(), integer), operand);
  const Value pointers =
      builder.make<tt::BitcastOp>(tt::withElementType(bits.getType(), tt::PointerType::get(integer)), access.pointers);
  const Value counts =
      builder.both(access.mask, builder.make<arith::CmpFOp>(arith::CmpFPredicate::ORD, operand, operand));
  auto where = [&](arith::CmpIPredicate sign) {
    return Access{pointers,
                  builder.both(counts, builder.make<arith::CmpIOp>(sign, bits, builder.makeZero(bits.getType())))};
  };
  updateAtomically(builder, isMax ? tt::RMWOp::MAX : tt::RMWOp::MIN, where(arith::CmpIPredicate::sge), bits);
  updateAtomically(builder, isMax ? tt::RMWOp::UMIN : tt::RMWOp::UMAX, where(arith::CmpIPredicate::slt), bits);
}

class WindowExpander {
public:
  explicit WindowExpander(bool withDescriptors) : withDescriptors(withDescriptors) {}

  LogicalResult run(tt::FuncOp function) {
    if (llvm::any_of(function.getArgumentTypes(), tt::isBlockPointerType))
      return function.emitError("a kernel cannot take a block pointer");
    for (unsigned index = function.getNumArguments(); index-- > 0;)
      if (isWindow(function.getArgument(index).getType()))
        flattenArgument(function, index);
    return visitRegions(function);
  }

private:
  bool isWindow(Type type) const {
    return tt::isBlockPointerType(type) || (withDescriptors && isa<tt::TensorDescType>(type));
  }

  Window getWindow(Value value) {
    return {partsOf[value], static_cast<size_t>(getBlockType(value.getType()).getRank())};
  }

  /// Triton's host-side descriptor insists on a last stride of 1, and on 16-byte alignment of the base and other
  /// strides.
  void flattenArgument(tt::FuncOp function, unsigned index) {
    constexpr unsigned kAlignment = 16;
    BlockArgument descriptor = function.getArgument(index);
    const RankedTensorType block = getBlockType(descriptor.getType());
    const size_t lastStride = 2 * block.getRank();
    TileBuilder builder(&function.front().front());
    Values parts;
    for (auto [part, type] : llvm::enumerate(getPartTypes(descriptor.getType()))) {
      const unsigned position = index + 1 + part;
      std::ignore = function.insertArgument(position, type, builder.getDictionaryAttr({}), descriptor.getLoc());
      parts.push_back(part == lastStride ? builder.makeInteger(type, 1) : function.getArgument(position));
      const unsigned unit = part == 0 ? 1 : llvm::divideCeil(tt::getElementBitWidth(block), 8);
      if (part == 0 || (part > lastStride / 2 && part < lastStride))
        function.setArgAttr(position, tt::kDivisibility,
                            builder.getI32IntegerAttr(static_cast<int>(kAlignment / unit)));
    }
    const Value standIn = builder.makeZero(descriptor.getType());
    descriptor.replaceAllUsesWith(standIn);
    std::ignore = function.eraseArgument(index);
    partsOf[standIn] = parts;
  }

  LogicalResult visitRegions(Operation *owner) {
    for (Region &region : owner->getRegions())
      for (Block &block : region)
        for (Operation &op : llvm::make_early_inc_range(block))
          if (failed(visit(&op)))
            return failure();
    return success();
  }

  LogicalResult visit(Operation *op) {
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::YieldOp, scf::ConditionOp>(op))
      return visitRegions(carryParts(op));
    auto hasWindow = [&](TypeRange types) { return llvm::any_of(types, [&](Type type) { return isWindow(type); }); };
    if (!hasWindow(op->getOperandTypes()) && !hasWindow(op->getResultTypes()))
      return visitRegions(op);
    TileBuilder builder(op);
    return llvm::TypeSwitch<Operation *, LogicalResult>(op)
        .Case<tt::MakeTensorPtrOp, tt::MakeTensorDescOp, tt::AdvanceOp, arith::SelectOp>([&](auto definition) {
          // The stand-in for an argument has its parts already.
          partsOf.try_emplace(definition, getParts(builder, definition));
          return success();
        })
        .Case<tt::LoadOp, tt::StoreOp, tt::DescriptorLoadOp, tt::DescriptorStoreOp, tt::DescriptorGatherOp,
              tt::DescriptorScatterOp>([&](auto access) {
          const Value loaded = expandAccess(builder, access);
          replace(op, loaded ? ValueRange(loaded) : ValueRange());
          return success();
        })
        .Case([&](tt::DescriptorReduceOp reduce) { return expandReduce(builder, reduce); })
        .Default([&](Operation *) { return op->emitOpError("cannot take or give a block pointer or a descriptor"); });
  }

  /// Gives the op that now stands for `op`.
  Operation *carryParts(Operation *op) {
    for (const Value operand : Values(op->getOperands()))
      if (isWindow(operand.getType()))
        op->insertOperands(op->getNumOperands(), partsOf[operand]);
    for (Region &region : op->getRegions())
      for (const BlockArgument argument : llvm::to_vector(region.getArguments()))
        if (isWindow(argument.getType()))
          for (const Type type : getPartTypes(argument.getType()))
            partsOf[argument].push_back(region.addArgument(type, argument.getLoc()));

    const unsigned count = op->getNumResults();
    SmallVector<Type> partTypes;
    for (const Type type : op->getResultTypes())
      if (isWindow(type))
        partTypes.append(getPartTypes(type));
    if (partTypes.empty())
      return op;
    Operation *wider = changeResults(op, BitVector(count), partTypes);
    op->erase();
    ValueRange added = wider->getResults().drop_front(count);
    for (const Value result : wider->getResults().take_front(count)) {
      if (!isWindow(result.getType()))
        continue;
      partsOf[result] = Values(added.take_front(getPartTypes(result.getType()).size()));
      added = added.drop_front(partsOf[result].size());
    }
    return wider;
  }

  static Values getWidenedOperands(TileBuilder &builder, Operation *op) {
    Values parts = {op->getOperand(0)};
    for (const Value number : op->getOperands().drop_front())
      parts.push_back(symbolic::buildResize(builder, number, 64));
    return parts;
  }

  static Values getParts(TileBuilder &builder, tt::MakeTensorPtrOp op) { return getWidenedOperands(builder, op); }

  static Values getParts(TileBuilder &builder, tt::MakeTensorDescOp op) {
    Values parts = getWidenedOperands(builder, op);
    parts.push_back(builder.makeInteger(builder.getI1Type(), op.getPadding() == tt::PaddingOption::PAD_NAN ? 1 : 0));
    parts.push_back(builder.makeZero(builder.getI1Type()));
    return parts;
  }

  Values getParts(TileBuilder &builder, tt::AdvanceOp op) {
    Values parts = partsOf[op.getPtr()];
    for (auto [offset, step] : llvm::zip(MutableArrayRef(parts).take_back(op.getOffsets().size()), op.getOffsets()))
      offset = builder.make<arith::AddIOp>(offset, symbolic::buildResize(builder, step, 64));
    return parts;
  }

  Values getParts(TileBuilder &builder, arith::SelectOp op) {
    Values parts = partsOf[op.getTrueValue()];
    for (auto [part, other] : llvm::zip(parts, partsOf[op.getFalseValue()]))
      part = builder.make<arith::SelectOp>(op.getCondition(), part, other);
    return parts;
  }

  Access addressBlock(TileBuilder &builder, Value window, ValueRange starts, ArrayRef<int32_t> checked) {
    Values coordinates;
    for (auto [start, length] : llvm::zip(starts, getBlockType(window.getType()).getShape()))
      coordinates.push_back(makeRun(builder, start, length));
    return address(builder, getWindow(window), coordinates, checked);
  }

  template <typename Op>
  Access addressBlockPointer(TileBuilder &builder, Op op) {
    const ArrayRef<int32_t> checked = op.getBoundaryCheck().value_or(ArrayRef<int32_t>());
    return addressBlock(builder, op.getPtr(), getWindow(op.getPtr()).getOffsets(), checked);
  }

  template <typename Op>
  Access addressDescriptor(TileBuilder &builder, Op op) {
    const auto axes = llvm::to_vector(llvm::seq(static_cast<int32_t>(op.getIndices().size())));
    return addressBlock(builder, op.getDesc(), op.getIndices(), axes);
  }

  template <typename Op>
  Access addressRows(TileBuilder &builder, Op op) {
    const Value rows = symbolic::buildResize(builder, op.getXOffsets(), 64);
    const Value columns = makeRun(builder, op.getYOffset(), op.getDesc().getType().getBlockType().getDimSize(1));
    return address(builder, getWindow(op.getDesc()), {rows, columns}, {0, 1});
  }

  static Value loadPadded(TileBuilder &builder, const Window &window, Access access, tt::CacheModifier cache,
                          tt::EvictionPolicy evict) {
    const Type type = tt::getLoadedType(access.pointers.getType());
    Value other;
    if (isa<FloatType>(getElementTypeOrSelf(type)))
      other = builder.make<arith::SelectOp>(builder.splatLike(type, window.padsWithNan()), makeNan(builder, type),
                                            builder.makeZero(type));
    const Value loaded = builder.make<tt::LoadOp>(access.pointers, access.mask, other, cache, evict);
    if (!getElementTypeOrSelf(type).isF32())
      return loaded;
    return builder.make<arith::SelectOp>(builder.splatLike(type, window.roundsToTf32()), roundToTf32(builder, loaded),
                                         loaded);
  }

  static Value shapeFor(TileBuilder &builder, Access access, Value tile) {
    return builder.make<tt::ReshapeOp>(tt::getShape(access.pointers.getType()), tile);
  }

  // Each of these gives what is loaded, or null for a store.

  Value expandAccess(TileBuilder &builder, tt::LoadOp op) {
    const Access access = addressBlockPointer(builder, op);
    const bool padsWithNan = access.mask && op.getPadding() == tt::PaddingOption::PAD_NAN;
    return builder.make<tt::LoadOp>(access.pointers, access.mask,
                                    padsWithNan ? makeNan(builder, op.getType()) : Value(), op.getCache(),
                                    op.getEvict(), op.getIsVolatile());
  }

  Value expandAccess(TileBuilder &builder, tt::StoreOp op) {
    const Access access = addressBlockPointer(builder, op);
    builder.make<tt::StoreOp>(access.pointers, op.getValue(), access.mask, op.getCache(), op.getEvict());
    return nullptr;
  }

  Value expandAccess(TileBuilder &builder, tt::DescriptorLoadOp op) {
    const Access access = addressDescriptor(builder, op);
    const Value block = loadPadded(builder, getWindow(op.getDesc()), access, op.getCache(), op.getEvict());
    return builder.make<tt::ReshapeOp>(op.getType(), block);
  }

  Value expandAccess(TileBuilder &builder, tt::DescriptorStoreOp op) {
    const Access access = addressDescriptor(builder, op);
    builder.make<tt::StoreOp>(access.pointers, shapeFor(builder, access, op.getSrc()), access.mask);
    return nullptr;
  }

  Value expandAccess(TileBuilder &builder, tt::DescriptorGatherOp op) {
    const Access access = addressRows(builder, op);
    return loadPadded(builder, getWindow(op.getDesc()), access, tt::CacheModifier::NONE, tt::EvictionPolicy::NORMAL);
  }

  Value expandAccess(TileBuilder &builder, tt::DescriptorScatterOp op) {
    const Access access = addressRows(builder, op);
    builder.make<tt::StoreOp>(access.pointers, op.getSrc(), access.mask);
    return nullptr;
  }

  LogicalResult expandReduce(TileBuilder &builder, tt::DescriptorReduceOp op) {
    const Type element = op.getDesc().getType().getBlockType().getElementType();
    const std::optional<tt::RMWOp> update = getUpdate(op.getKind(), element);
    const bool isMax = op.getKind() == tt::DescriptorReduceKind::MAX;
    if (!update && !isMax && op.getKind() != tt::DescriptorReduceKind::MIN)
      return op.emitError() << "this target has no atomic '" << stringifyEnum(op.getKind()) << "' on " << element;
    const Access access = addressDescriptor(builder, op);
    const Value operand = shapeFor(builder, access, op.getSrc());
    if (update)
      updateAtomically(builder, *update, access, operand);
    else
      keepExtremeFloat(builder, isMax, access, operand);
    op.erase();
    return success();
  }

  bool withDescriptors;
  DenseMap<Value, Values> partsOf;
};

} // namespace

LogicalResult expandWindows(tt::FuncOp function, bool withDescriptors) {
  return WindowExpander(withDescriptors).run(function);
}

} // namespace prong::pipeline
