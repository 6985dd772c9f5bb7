#include "plugins/amd/pointers/SplitPointers.h"

#include "plugins/amd/pointers/PointerTraits.h"
#include "plugins/amd/pointers/UniformOffsets.h"
#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/IndexTiles.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Rewriting.h"
#include "sdk/codegen/layout/VectorWidth.h"

#include "mlir/IR/IRMapping.h"

#include <map>

using namespace mlir;

namespace prong::amd {
namespace {

using namespace symbolic;
using Builder = ImplicitLocOpBuilder;

/// A null `moved` or `offsets` stands for zero.
struct Parts {
  Value root, moved, offsets;
  PointerTraits traits;
};

Type offsetsType(Value pointers, const PointerTraits &traits) {
  return tt::withElementType(pointers.getType(), IntegerType::get(pointers.getContext(), traits.canNarrow() ? 32 : 64));
}

/// `value`, which may be null, as an integer of `type`.
Value convert(Builder &builder, Value value, Type type) {
  return value ? buildResize(builder, value, integerWidth(type))
               : arith::ConstantOp::create(builder, builder.getZeroAttr(type));
}

Value add(Builder &builder, Value sum, Value amount, Type type) {
  amount = convert(builder, amount, type);
  return sum ? buildAdd(builder, convert(builder, sum, type), amount) : amount;
}

Value rebuild(Builder &builder, const Parts &parts, Type type) {
  Value base = parts.moved ? buildAdd(builder, parts.root, parts.moved) : parts.root;
  if (parts.moved && parts.traits.alignment > pointeeBytes(type))
    base.getDefiningOp()->setAttr(tt::kDivisibility,
                                  builder.getI32TensorAttr(static_cast<int32_t>(parts.traits.alignment)));
  Value pointers = buildSplat(builder, type, base);
  return parts.offsets ? buildAdd(builder, pointers, parts.offsets) : pointers;
}

/// Goes through a kernel in order, so that each op finds the parts of its operands. No op is changed for another's
/// sake: an offset may have other users.
class Splitter {
public:
  explicit Splitter(tt::FuncOp kernel) : traits(findPointerTraits(kernel)) {}

  void run(tt::FuncOp kernel) {
    visit(kernel);
    for (Operation *op : replacedJoins)
      op->erase();
  }

private:
  void visit(Operation *op) {
    if (isLoopOrBranch(op))
      findSources(op);
    Builder builder(op->getLoc(), op);
    passParts(builder, op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        visitBlock(block);
    if (isLoopOrBranch(op))
      splitResults(op);
    else if (isTileAccess(op))
      narrowAccess(builder, op);
    if (!isLoopOrBranch(op) && op->getNumResults() == 1 && traits.contains(op->getResult(0)))
      splitResult(builder, op->getResult(0));
  }

  void visitBlock(Block &block) {
    auto ops = llvm::to_vector(llvm::make_pointer_range(block));
    auto builder = Builder::atBlockBegin(block.getParentOp()->getLoc(), &block);
    for (BlockArgument argument : llvm::to_vector(block.getArguments()))
      if (isSplitTile(argument))
        receiveParts(builder, argument, traits.at(argument),
                     [&](Type type) { return block.addArgument(type, argument.getLoc()); });
    for (Operation *op : ops)
      visit(op);
  }

  bool isSplitTile(Value value) const { return isPointerTile(value) && traits.contains(value); }

  /// A scalar that follows from no other is a root.
  Parts partsOf(Value pointer) const { return parts.contains(pointer) ? parts.at(pointer) : Parts{pointer}; }

  void splitResult(Builder &builder, OpResult result) {
    Operation *op = result.getOwner();
    const PointerTraits &own = traits.at(result);
    if (own.root == result)
      return;
    Parts made = partsOf(op->getOperands().take_back(isView(op) ? 1 : 2).front());
    made.traits = own;
    if (auto select = dyn_cast<arith::SelectOp>(op))
      choose(builder, select, made);
    else if (isView(op))
      made.offsets = made.offsets ? buildView(builder, op, made.offsets) : Value();
    else if (Value amount = scalarOf(op->getOperand(1)))
      made.moved = add(builder, made.moved, amount, builder.getI64Type());
    else
      made.offsets = add(builder, made.offsets, op->getOperand(1), offsetsType(result, own));

    Value whole = result;
    if (isPointerTile(result)) {
      whole = rebuild(builder, made, result.getType());
      result.replaceAllUsesWith(whole);
    }
    parts[whole] = made;
  }

  /// `made` starts as the parts of the first operand.
  void choose(Builder &builder, arith::SelectOp select, Parts &made) const {
    Parts other = partsOf(select.getFalseValue());
    Value condition = scalarOf(select.getCondition());
    if (made.root != other.root)
      made.root = arith::SelectOp::create(builder, condition, made.root, other.root);
    auto chooseInteger = [&](Value &first, Value second, Value by, Type type) {
      if (first == second)
        return;
      first = convert(builder, first, type);
      first = arith::SelectOp::create(builder, by, first, convert(builder, second, type));
    };
    chooseInteger(made.moved, other.moved, condition, builder.getI64Type());
    chooseInteger(made.offsets, other.offsets, select.getCondition(), offsetsType(select, made.traits));
  }

  /// The low 32 bits of the distance from the root are all of it, for each element that is accessed.
  void narrowAccess(Builder &builder, Operation *op) const {
    Value pointers = op->getOperand(0);
    Parts known = partsOf(pointers);
    if (!known.traits.isSmallTensor || known.traits.canNarrow())
      return;
    Value offsets = buildResize(builder, known.offsets, 32);
    if (known.moved)
      offsets =
          buildAdd(builder, offsets, buildSplat(builder, offsets.getType(), buildResize(builder, known.moved, 32)));
    op->setOperand(0, rebuild(builder, {.root = known.root, .offsets = offsets}, pointers.getType()));
  }

  // A join passes the offsets where it passed the pointers. After all of its own values come, for each such tile, the
  // root if that can change, and the amount moved.

  void findSources(Operation *join) {
    auto note = [&](ValueRange values) {
      for (Value value : values)
        if (isSplitTile(value))
          for (OpOperand *source : mergedOperands(value))
            sources[source->getOwner()][source->getOperandNumber()] = traits.at(value);
    };
    note(join->getResults());
    for (Region &region : join->getRegions())
      note(region.getArguments());
  }

  void passParts(Builder &builder, Operation *op) {
    for (const auto &[index, wanted] : sources.lookup(op)) {
      Value pointers = op->getOperand(index);
      Parts given = partsOf(pointers);
      op->setOperand(index, convert(builder, given.offsets, offsetsType(pointers, wanted)));
      if (!wanted.root)
        op->insertOperands(op->getNumOperands(), given.root);
      op->insertOperands(op->getNumOperands(), convert(builder, given.moved, builder.getI64Type()));
    }
  }

  void receiveParts(Builder &builder, Value joined, const PointerTraits &own, function_ref<Value(Type)> nextScalar) {
    Type type = joined.getType();
    auto uses = llvm::to_vector(llvm::make_pointer_range(joined.getUses()));
    joined.setType(offsetsType(joined, own));
    Parts made{own.root ? newResults.lookupOrDefault(own.root) : nextScalar(getElementTypeOrSelf(type)),
               nextScalar(builder.getI64Type()), joined, own};
    Value whole = rebuild(builder, made, type);
    for (OpOperand *use : uses)
      use->set(whole);
    parts[whole] = made;
  }

  void splitResults(Operation *join) {
    Builder builder(join->getLoc(), join);
    auto split = llvm::filter_to_vector(join->getResults(), [&](Value result) { return isSplitTile(result); });
    if (split.empty())
      return;
    SmallVector<Type> scalars;
    for (Value result : split) {
      if (!traits.at(result).root)
        scalars.push_back(getElementTypeOrSelf(result));
      scalars.push_back(builder.getI64Type());
    }
    Operation *changed = changeResults(join, BitVector(join->getNumResults()), scalars);
    newResults.map(join->getResults(), changed->getResults());
    replacedJoins.push_back(join);
    unsigned next = join->getNumResults();
    for (Value result : split)
      receiveParts(builder, newResults.lookup(result), traits.at(result),
                   [&](Type) { return changed->getResult(next++); });
  }

  const DenseMap<Value, PointerTraits> traits;
  /// By the rebuilt tile, or by the scalar itself.
  DenseMap<Value, Parts> parts;
  /// For each op that hands tiles to a join: their positions, and the traits that they have there.
  DenseMap<Operation *, std::map<unsigned, PointerTraits>> sources;
  /// These stay until the end, since `traits` knows their results.
  SmallVector<Operation *> replacedJoins;
  IRMapping newResults;
};

} // namespace

void splitPointers(tt::FuncOp kernel) { Splitter(kernel).run(kernel); }

} // namespace prong::amd
