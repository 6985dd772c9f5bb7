#include "sdk/codegen/analysis/Scalar.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace prong {

using Kind = ScalarNode::Kind;

static Range addresses(unsigned zeros) { return Range::wrapping(64, INT64_MIN, INT64_MAX, zeros); }

Type Scalar::getType() const { return node->type; }
const Range &Scalar::getRange() const { return node->range; }
Scalar Scalar::like(int64_t value) const { return node->graph->constant(node->range.width, value); }
Value Scalar::materialize() const { return node->graph->materialize(node); }

std::pair<Scalar, int64_t> Scalar::splitConstant() const {
  if (node->isBinary(IntOp::Add))
    if (std::optional<int64_t> constant = node->operands[1]->range.getConstant())
      return {Scalar(node->operands[0]), *constant};
  return {*this, 0};
}

bool Scalar::hasConjunct(Scalar other) const {
  constexpr size_t searchLimit = 16;
  SmallVector<ScalarNode *, searchLimit> parts = {node};
  for (size_t index = 0; index < parts.size() && parts.size() < searchLimit; ++index)
    if (parts[index]->isBinary(IntOp::And))
      parts.append({parts[index]->operands[0], parts[index]->operands[1]});
  return llvm::is_contained(parts, other.node);
}

std::optional<Scalar> Scalar::simplify(IntOp kind, Scalar rhs) const {
  std::optional<int64_t> constant = rhs.getConstant();
  auto [rest, added] = splitConstant();
  auto isAtMost = [](Scalar x, Scalar y) { return x.isSame(y) || x.getRange().max <= y.getRange().min; };
  auto when = [](bool condition, Scalar result) { return condition ? std::optional(result) : std::nullopt; };
  switch (kind) {
  case IntOp::Add:
    if (constant && added)
      return rest + (rhs + added);
    return when(constant == 0, *this);
  case IntOp::Sub:
    if (constant)
      return *this + rhs * -1;
    if (auto [rhsRest, rhsAdded] = rhs.splitConstant(); rest.isSame(rhsRest))
      return like(added) - like(rhsAdded);
    return std::nullopt;
  case IntOp::Mul:
  case IntOp::DivU: return when(constant == 1, *this);
  case IntOp::And: return constant == -1 || hasConjunct(rhs) ? *this : when(rhs.hasConjunct(*this), rhs);
  case IntOp::Or: return when(constant == 0 || isSame(rhs), *this);
  case IntOp::MinS: return isAtMost(*this, rhs) ? *this : when(isAtMost(rhs, *this), rhs);
  case IntOp::MaxS: return isAtMost(rhs, *this) ? *this : when(isAtMost(*this, rhs), rhs);
  default: return std::nullopt;
  }
}

Scalar Scalar::apply(IntOp kind, Scalar rhs) const {
  bool commutes = kind == IntOp::Add || kind == IntOp::Mul || kind == IntOp::And || kind == IntOp::Or;
  if (commutes && getConstant() && !rhs.getConstant())
    return rhs.apply(kind, *this);
  if (std::optional<Scalar> simpler = getConstant() && rhs.getConstant() ? std::nullopt : simplify(kind, rhs))
    return *simpler;
  return node->graph->intern({Kind::Binary,
                              node->type,
                              prong::apply(kind, getRange(), rhs.getRange()),
                              {node, rhs.node},
                              static_cast<int64_t>(kind)});
}

Scalar Scalar::operator+(Scalar rhs) const {
  if (!isa<tt::PointerType>(node->type))
    return apply(IntOp::Add, rhs);
  Range moved =
      addresses(std::min<unsigned>(getRange().zeros, rhs.getRange().zeros + llvm::Log2_64(pointeeBytes(node->type))));
  return rhs.isZero() ? *this : node->graph->intern({Kind::AddPtr, node->type, moved, {node, rhs.node}});
}

Scalar Scalar::compare(CmpIPredicate predicate, Scalar rhs) const {
  Range zero = Range::constant(1, 0);
  if (auto outcome = isSame(rhs) ? decide(predicate, zero, zero) : decide(predicate, getRange(), rhs.getRange()))
    return node->graph->boolean(*outcome);
  return node->graph->intern({Kind::Compare,
                              IntegerType::get(node->type.getContext(), 1),
                              Range::full(1),
                              {node, rhs.node},
                              static_cast<int64_t>(predicate)});
}

Scalar Scalar::select(Scalar whenTrue, Scalar whenFalse) const {
  if (getConstant() || whenTrue.isSame(whenFalse))
    return isFalse() ? whenFalse : whenTrue;
  return node->graph->intern({Kind::Select,
                              whenTrue.getType(),
                              whenTrue.getRange().join(whenFalse.getRange()),
                              {node, whenTrue.node, whenFalse.node}});
}

Scalar Scalar::resize(unsigned width) const {
  Type type = IntegerType::get(node->type.getContext(), width);
  if (isa<tt::PointerType>(node->type))
    return node->graph->intern({Kind::PtrToInt, IntegerType::get(type.getContext(), 64), node->range, {node}})
        .resize(width);
  if (type == node->type)
    return *this;
  if (node->kind == Kind::ExtS)
    return Scalar(node->operands[0]).resize(width);
  return node->graph->intern(
      {width > node->range.width ? Kind::ExtS : Kind::Trunc, type, node->range.resize(width), {node}});
}

Scalar Scalar::zeroExtend(unsigned width) const {
  if (getRange().isNonNegative())
    return resize(width);
  return node->graph->intern(
      {Kind::ExtU, IntegerType::get(node->type.getContext(), width), node->range.zeroExtend(width), {node}});
}

Scalar Scalar::castPointer(Type type) const {
  return type == node->type ? *this : node->graph->intern({Kind::Bitcast, type, node->range, {node}});
}

Scalar ScalarGraph::leaf(Value value) {
  unsigned width = integerWidth(value.getType());
  if (APInt number; matchPattern(value, m_ConstantInt(&number)))
    return constant(width, number.getSExtValue());
  Range range = !facts                 ? Range::full(width)
                : holdsPointers(value) ? addresses(llvm::Log2_64(facts->divisibility(value, 0, 1)))
                                       : facts->range(value);
  return intern({.kind = Kind::Leaf, .type = value.getType(), .range = range, .value = value, .anchor = value});
}

Scalar ScalarGraph::constant(unsigned width, int64_t value) {
  // The type is left out of a constant's key, since looking it up costs more than all the rest.
  Range range = Range::constant(width, value);
  ScalarNode *&node = unique[{width << 8, Type(), nullptr, nullptr, nullptr, range.min}];
  if (!node)
    node = &nodes.emplace_back(ScalarNode{.kind = Kind::Constant,
                                          .type = IntegerType::get(func.getContext(), width),
                                          .range = range,
                                          .detail = range.min,
                                          .graph = this});
  return Scalar(node);
}

ScalarGraph::Key ScalarGraph::makeKey(const ScalarNode &node) {
  const void *first = node.kind == Kind::Leaf ? node.value.getAsOpaquePointer() : node.operands[0];
  return {static_cast<unsigned>(node.kind), node.type, first, node.operands[1], node.operands[2], node.detail};
}

Scalar ScalarGraph::intern(ScalarNode node) {
  if (std::optional<int64_t> value = node.range.getConstant())
    return constant(node.range.width, *value);
  ScalarNode *&found = unique[makeKey(node)];
  if (!found) {
    node.graph = this;
    found = &nodes.emplace_back(node);
  }
  return Scalar(found);
}

Value ScalarGraph::materialize(ScalarNode *root) {
  SmallVector<ScalarNode *> stack = {root};
  while (!stack.empty()) {
    ScalarNode *node = stack.back();
    auto *missing = llvm::find_if(node->operands, [](ScalarNode *operand) { return operand && !operand->value; });
    if (missing != node->operands.end()) {
      stack.push_back(*missing);
      continue;
    }
    if (!node->value)
      emit(*node);
    stack.pop_back();
  }
  return root->value;
}

Value ScalarGraph::getLater(Value first, Value second) {
  if (!first || !second)
    return first ? first : second;
  if (first.getParentBlock() != second.getParentBlock())
    return dominance.properlyDominates(first.getParentBlock(), second.getParentBlock()) ? second : first;
  Operation *firstOp = first.getDefiningOp(), *secondOp = second.getDefiningOp();
  return !firstOp || (secondOp && firstOp->isBeforeInBlock(secondOp)) ? second : first;
}

void ScalarGraph::emit(ScalarNode &node) {
  SmallVector<Value, 3> operands;
  for (ScalarNode *operand : node.operands) {
    if (!operand)
      break;
    operands.push_back(operand->value);
    node.anchor = getLater(node.anchor, operand->anchor);
  }

  Operation *anchorOp = node.anchor ? node.anchor.getDefiningOp() : nullptr;
  Block *block = node.anchor ? node.anchor.getParentBlock() : &func.getBody().front();
  Operation *&last = lastAdded.try_emplace(anchorOp ? static_cast<void *>(anchorOp) : block, anchorOp).first->second;
  OpBuilder builder(block, last ? std::next(last->getIterator()) : block->begin());
  Location loc = anchorOp ? anchorOp->getLoc() : block->getParentOp()->getLoc();

  last = [&]() -> Operation * {
    switch (node.kind) {
    case Kind::Leaf:
    case Kind::Constant: return arith::ConstantOp::create(builder, loc, builder.getIntegerAttr(node.type, node.detail));
    case Kind::Binary:
      return builder.create(loc, builder.getStringAttr(getOpName(static_cast<IntOp>(node.detail))), operands,
                            node.type);
    case Kind::Compare:
      return arith::CmpIOp::create(builder, loc, static_cast<CmpIPredicate>(node.detail), operands[0], operands[1]);
    case Kind::Select: return arith::SelectOp::create(builder, loc, operands[0], operands[1], operands[2]);
    case Kind::ExtS: return arith::ExtSIOp::create(builder, loc, node.type, operands[0]);
    case Kind::ExtU: return arith::ExtUIOp::create(builder, loc, node.type, operands[0]);
    case Kind::Trunc: return arith::TruncIOp::create(builder, loc, node.type, operands[0]);
    case Kind::AddPtr: return tt::AddPtrOp::create(builder, loc, node.type, operands[0], operands[1]);
    case Kind::PtrToInt: return tt::PtrToIntOp::create(builder, loc, node.type, operands[0]);
    case Kind::Bitcast: break;
    }
    return tt::BitcastOp::create(builder, loc, node.type, operands[0]);
  }();
  node.value = last->getResult(0);
  // A tile may be built from the new value. It is then still this node, and keeps its place among its neighbours.
  unique[makeKey({.kind = Kind::Leaf, .type = node.type, .value = node.value})] = &node;
}

} // namespace prong
