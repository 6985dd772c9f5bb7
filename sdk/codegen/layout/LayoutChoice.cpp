#include "sdk/codegen/layout/LayoutChoice.h"

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/layout/Views.h"

using namespace mlir;

namespace prong {

/// The tile that stands for all those that must have the layout of `tile`.
static Value representative(Value tile) {
  if (auto get = tile.getDefiningOp<ttg::GetOp>())
    return get.getStash();
  if (auto result = dyn_cast<OpResult>(tile))
    return result.getOwner()->getResult(isLoopOrBranch(result.getOwner()) ? result.getResultNumber() : 0);
  auto argument = cast<BlockArgument>(tile);
  Operation *parent = argument.getOwner()->getParentOp();
  if (auto loop = dyn_cast<scf::ForOp>(parent))
    return loop.getTiedLoopResult(argument);
  if (auto loop = dyn_cast<scf::WhileOp>(parent); loop && argument.getOwner() == loop.getAfterBody())
    return loop.getResult(argument.getArgNumber());
  return tile;
}

static const void *holderOf(Value tile) { return representative(tile).getAsOpaquePointer(); }

/// Whose layout decides the layout of an operand, or null if the op works with any.
static const void *consumerOf(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return holderOf(loop.getTiedLoopResult(&use));
  if (isa<scf::YieldOp>(op) && !isa<scf::WhileOp>(op->getParentOp()))
    return holderOf(op->getParentOp()->getResult(number));
  if (auto loop = dyn_cast<scf::WhileOp>(isa<scf::YieldOp>(op) ? op->getParentOp() : op))
    return holderOf(loop.getBeforeArguments()[number]);
  if (isa<scf::ConditionOp>(op))
    return holderOf(op->getParentOp()->getResult(number - 1));
  if (isa<ttg::PutOp>(op))
    return holderOf(op->getOperand(0));
  if (isa<tt::ReduceOp, tt::HistogramOp>(op))
    return op;
  if (isa<tt::PrintOp, tt::AssertOp, tt::UnsplatOp>(op) || (isa<tt::GatherOp>(op) && number == 0) ||
      (isa<tt::DotOp>(op) && number < 2))
    return nullptr;
  return op->getNumResults() == 0 ? op : holderOf(op->getResult(0));
}

unsigned LayoutChoice::nodeFor(Holder holder, Value tile) {
  auto [entry, isNew] = indices.try_emplace(holder, nodes.size());
  if (isNew)
    nodes.push_back({.indexBits = IndexBits(tt::getShape(tile.getType())).total()});
  return entry->second;
}

void LayoutChoice::connect(Operation *op, const TileFacts &facts) {
  auto link = [&](unsigned producer, unsigned consumer, Operation *through) {
    nodes[producer].consumers.push_back({through, consumer});
    nodes[consumer].producers.push_back({through, producer});
  };
  if (op->getNumResults() == 1 && isTile(op->getResult(0)) && recomputation.isFree(op->getResult(0)))
    return;
  for (Value tile : llvm::make_filter_range(op->getResults(), isTile))
    nodeFor(holderOf(tile), tile);
  for (OpOperand &use : op->getOpOperands()) {
    Holder holder = isTile(use.get()) ? consumerOf(use) : nullptr;
    if (!holder)
      continue;
    unsigned consumer = nodeFor(holder, use.get());
    // A reduction holds its operands itself, and passes a slice of their layout on to its results.
    if (!recomputation.isFree(use.get()))
      link(nodeFor(holderOf(use.get()), use.get()), consumer, isa<tt::ReduceOp>(op) ? nullptr : op);
  }
  if (isa<tt::ReduceOp>(op) && isTile(op->getResult(0)))
    nodes[indices.at(op)].consumers.push_back({op, indices.at(holderOf(op->getResult(0)))});

  if (std::optional<AccessPattern> access = AccessPattern::of(op, facts)) {
    Node &node = nodes[indices.at(consumerOf(op->getOpOperand(0)))];

    unsigned &widest = widestElement[{op->getBlock(), node.indexBits}];
    widest = std::max(widest, access->vectorWidth().elements > 1 ? access->elementBytes() : 1);
    node.op = op;
    node.access = std::move(access);
  }
}

LinearLayout LayoutChoice::preference(const Node &node) const {
  if (!node.access)
    return threads.rowMajor(node.indexBits);
  // Accesses of narrow elements stay as short as those of wide ones, so that one layout coalesces them all.
  unsigned widest = dots.empty() ? widestElement.at({node.op->getBlock(), node.indexBits}) : 1;
  return node.access->preferredLayout(threads, kWidestAccessBytes / widest);
}

SmallVector<unsigned> LayoutChoice::spreadFrom(unsigned seed, llvm::SetVector<unsigned> &refusing) {
  SmallVector<unsigned> reached{seed};
  auto offer = [&](unsigned index, const LinearLayout &proposal) {
    Node &node = nodes[index];
    LinearLayout layout = proposal.canonical();
    if (node.access) {
      LinearLayout best = preference(node);
      if (node.access->isLikelyPrefetched() ||
          node.access->cost(layout) > node.access->cost(best) + node.access->conversionCost(best)) {
        refusing.insert(index);
        return;
      }
    }
    node.layout = std::move(layout);
    reached.push_back(index);
  };
  for (size_t next = 0; next < reached.size(); ++next) {
    const Node &node = nodes[reached[next]];
    for (const Link &link : node.consumers)
      if (!nodes[link.other].layout)
        if (std::optional<LinearLayout> layout = link.op ? layoutOfResult(link.op, *node.layout) : node.layout)
          offer(link.other, *layout);
    for (const Link &link : node.producers)
      if (!nodes[link.other].layout)
        offer(link.other, link.op ? layoutOfSources(link.op, *node.layout) : *node.layout);
  }
  return reached;
}

void LayoutChoice::settle(unsigned first) {
  llvm::SetVector<unsigned> refusing;
  auto spread = [&](unsigned seed) {
    refusing.clear();
    nodes[seed].layout = preference(nodes[seed]);
    return spreadFrom(seed, refusing);
  };
  auto costOf = [&](const Node &node) {
    return node.layout ? node.access->cost(*node.layout)
                       : node.access->cost(preference(node)) + node.access->conversionCost(preference(node));
  };
  // Takes the layouts back, and gives the cost of the accesses that took or refused them.
  auto undo = [&](ArrayRef<unsigned> reached) {
    uint64_t cost = 0;
    for (unsigned index : refusing)
      cost += nodes[index].layout ? 0 : costOf(nodes[index]);
    for (unsigned index : reached) {
      cost += nodes[index].access ? costOf(nodes[index]) : 0;
      nodes[index].layout.reset();
    }
    return cost;
  };
  SmallVector<unsigned> reached = spread(first);
  unsigned second = first;
  uint64_t greatestLoss = 0;
  for (unsigned index : llvm::concat<const unsigned>(ArrayRef(reached), refusing.getArrayRef())) {
    const Node &node = nodes[index];
    if (!node.access || node.indexBits != nodes[first].indexBits || node.access->isLikelyPrefetched())
      continue;
    uint64_t least = node.access->cost(preference(node));
    if (uint64_t loss = std::max(costOf(node), least) - least; loss > greatestLoss)
      std::tie(second, greatestLoss) = std::pair(index, loss);
  }
  if (second == first)
    return;
  // Neighbours in one thread share their index work, which a small gain in the accesses would not make up for.
  bool partsNeighbours = nodes[second].layout && nodes[second].access->vectorWidth().elements == 1;
  uint64_t own = undo(reached) * (partsNeighbours ? 3 : 4) / 4;
  reached = spread(second);
  bool isTaken = nodes[first].layout.has_value();
  spread(undo(reached) < own && isTaken ? second : first);
}

LayoutChoice::LayoutChoice(tt::FuncOp kernel, ThreadShape threads, const TileFacts &facts,
                           const Recomputation &recomputation, DotPlanner planDot)
    : threads(threads), recomputation(recomputation) {
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    connect(op, facts);
    if (auto dot = dyn_cast<tt::DotOp>(op))
      nodes[indices.at(holderOf(dot))].layout = dots.insert({op, planDot(dot)}).first->second.result;
  });
  llvm::SetVector<unsigned> refusing;
  for (Operation *dot : dots.keys())
    spreadFrom(indices.at(holderOf(dot->getResult(0))), refusing);

  // Large tiles come first, since a small one can be a slice of them, and among equals the dearest access.
  SmallVector<std::tuple<int, int64_t, unsigned>> seeds;
  for (auto [index, node] : llvm::enumerate(nodes))
    seeds.emplace_back(-node.indexBits, node.access ? -node.access->cost(preference(node)) : 0, index);
  llvm::sort(seeds);
  for (auto [size, cost, index] : seeds)
    if (!nodes[index].layout)
      settle(index);
}

LinearLayout LayoutChoice::of(Value tile) const {
  if (recomputation.isFree(tile))
    return threads.rowMajor(IndexBits(tt::getShape(tile.getType())).total());
  return *nodes[indices.at(holderOf(tile))].layout;
}

LinearLayout LayoutChoice::of(OpOperand &use) const {
  if (Holder consumer = consumerOf(use))
    return layoutOfSources(use.getOwner(), *nodes[indices.at(consumer)].layout).canonical();
  if (const auto *dot = dots.find(use.getOwner()); dot != dots.end())
    if (const std::optional<LinearLayout> &factor = use.getOperandNumber() == 0 ? dot->second.a : dot->second.b)
      return *factor;
  return of(use.get());
}

} // namespace prong
