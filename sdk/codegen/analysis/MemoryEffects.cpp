#include "sdk/codegen/analysis/MemoryEffects.h"

#include "sdk/codegen/analysis/DataFlow.h"
#include "sdk/codegen/analysis/Range.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace prong {
namespace {

constexpr Effects everything = {.reads = true, .writes = true, .orders = true, .reports = true};

/// The effects of `op` itself, without those of the ops nested in it.
Effects getOwnEffects(Operation *op) {
  auto orders = [](auto atomic) { return atomic.getSem() != tt::MemSemantic::RELAXED; };
  return llvm::TypeSwitch<Operation *, Effects>(op)
      .Case([](tt::LoadOp load) { return Effects{.reads = true, .orders = load.getIsVolatile()}; })
      .Case([](tt::StoreOp) { return Effects{.writes = true}; })
      .Case<tt::AtomicRMWOp, tt::AtomicCASOp>(
          [&](auto atomic) { return Effects{.reads = true, .writes = true, .orders = orders(atomic)}; })
      .Case([&](tt::AtomicLoadOp load) { return Effects{.reads = true, .orders = orders(load)}; })
      .Case([&](tt::AtomicStoreOp store) { return Effects{.writes = true, .orders = orders(store)}; })
      .Case([](tt::AtomicPollOp) { return Effects{.reads = true, .orders = true}; })
      .Case<tt::BarrierOp, tt::GridDependencyWaitOp, tt::GridDependencyLaunchDependentsOp>(
          [](auto) { return Effects{.orders = true}; })
      .Case<tt::PrintOp, tt::AssertOp>([](auto) { return Effects{.reports = true}; })
      .Case<tt::AssumeOp, tt::FuncOp, ttg::StashOp, ttg::PutOp, ttg::GetOp>([](auto) { return Effects{}; })
      .Default([](Operation *other) {
        bool isHarmless = other->hasTrait<OpTrait::HasRecursiveMemoryEffects>() || isMemoryEffectFree(other);
        return isHarmless ? Effects{} : everything;
      });
}

} // namespace

Effects &Effects::operator|=(const Effects &other) {
  reads |= other.reads;
  writes |= other.writes;
  orders |= other.orders;
  reports |= other.reports;
  return *this;
}

Effects effectsOf(Operation *op) {
  Effects effects = getOwnEffects(op);
  for (Region &region : op->getRegions())
    effects |= effectsOf(region);
  return effects;
}

Effects effectsOf(Region &region) {
  Effects effects;
  region.walk([&](Operation *op) { effects |= getOwnEffects(op); });
  return effects;
}

bool isTileAccess(Operation *op) {
  return isa<tt::LoadOp, tt::StoreOp, tt::AtomicRMWOp, tt::AtomicCASOp, tt::AtomicLoadOp, tt::AtomicStoreOp>(op) &&
         isTile(op->getOperand(0));
}

OpOperand *findMask(Operation *op) {
  return llvm::TypeSwitch<Operation *, OpOperand *>(op)
      .Case<tt::LoadOp, tt::StoreOp, tt::AtomicRMWOp, tt::AtomicLoadOp, tt::AtomicStoreOp>(
          [](auto access) { return access.getMask() ? &access.getMaskMutable()[0] : nullptr; })
      .Default(nullptr);
}

PointerOrigins originsOf(Value pointer) {
  PointerOrigins origins;
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(pointer);
  for (size_t index = 0; index < reached.size(); ++index) {
    Value value = reached[index];
    Operation *op = value.getDefiningOp();
    if (SmallVector<OpOperand *, 2> sources = mergedOperands(value); !sources.empty()) {
      for (OpOperand *source : sources)
        reached.insert(source->get());
    } else if (!op && value.getParentBlock()->isEntryBlock() &&
               isa<tt::FuncOp>(value.getParentBlock()->getParentOp())) {
      origins.arguments.push_back(cast<BlockArgument>(value).getArgNumber());
    } else if (op && (mapAxes(op) || isa<tt::AddPtrOp, tt::BitcastOp, tt::ReshapeOp, tt::UnsplatOp, tt::JoinOp,
                                         tt::SplitOp, tt::CatOp, tt::GatherOp, arith::SelectOp>(op))) {
      reached.insert_range(llvm::make_filter_range(op->getOperands(), holdsPointers));
    } else {
      origins.unknown = true;
    }
  }
  llvm::sort(origins.arguments);
  return origins;
}

KernelTraits traitsOf(tt::FuncOp func) {
  KernelTraits traits;
  func.walk([&](Operation *op) {
    traits.hasInlineAssembly |= isa<tt::ElementwiseInlineAsmOp>(op);
    traits.hasBarrier |= isa<tt::BarrierOp>(op);
    traits.maySpin |= isa<tt::AtomicPollOp>(op) || (isa<scf::WhileOp>(op) && effectsOf(op).reads);
  });
  return traits;
}

} // namespace prong
