#include "sdk/codegen/simt/AtomicAccesses.h"

#include "sdk/codegen/scalar/Atomics.h"
#include "sdk/codegen/simt/Addresses.h"
#include "sdk/codegen/simt/Exchange.h"
#include "sdk/codegen/simt/Words.h"

namespace prong {

using llvm::AtomicOrdering;
using llvm::Value;

/// `access` does the atomic on one run, and gives its old elements. It is relaxed unless `isOrdered`.
template <typename Op>
static void lowerRuns(Program &program, Op op, mlir::Value mask,
                      llvm::function_ref<Values(Value *pointer, const Runs &, unsigned run)> access,
                      bool isOrdered = false) {
  llvm::IRBuilderBase &builder = program.builder;
  Tile pointers = program.tileOf(op.getPtr());
  Runs runs = VectorWidth::of(op).runs(op.getPtr().getType(), pointers.layout);
  Value *zero = llvm::Constant::getNullValue(program.scalars.elementType(tt::getLoadedType(op.getPtr().getType())));
  llvm::SyncScope::ID scope = program.machine.syncScope(builder, op.getScope());
  AtomicOrdering ordering = isOrdered ? AtomicOrdering::Monotonic : atomicOrdering(op.getSem());

  auto where = [&](Value *predicate, size_t count, llvm::function_ref<Values()> body) {
    return predicate ? *emitIf(builder, predicate, body, [&] { return Values(count, zero); }) : body();
  };
  program.barriers.before(MemoryAccess::globalWrite());
  unsigned copyBits = pointers.layout.copyBits();
  Values old = where(program.hasNoneOf(copyBits), pointers.registers.size(), [&] {
    if (llvm::isReleaseOrStronger(ordering))
      builder.CreateFence(AtomicOrdering::Release, scope);
    Values registers(pointers.registers.size());
    for (unsigned run = 0; run < runs.size(); ++run) {
      Values elements = where(mask ? program.registersOf(mask)[runs.at(run)] : nullptr, runs.length(),
                              [&] { return access(pointers.registers[runs.at(run)], runs, run); });
      runs.scatter<Value *>(elements, registers, run);
    }
    if (llvm::isAcquireOrStronger(ordering))
      builder.CreateFence(AtomicOrdering::Acquire, scope);
    return registers;
  });
  if (!op->use_empty())
    program.bind(op->getResult(0), spreadFromPrimary(program, {old, pointers.layout}, copyBits));
}

void lowerAtomic(Program &program, tt::AtomicRMWOp op) {
  llvm::IRBuilderBase &builder = program.builder;
  if (Addresses addresses(program, op); addresses.areInWindow()) {
    // The machine masks these itself.
    lowerRuns(program, op, {}, [&](Value *, const Runs &runs, unsigned run) {
      Value *value = joinVector(builder, runs.gather<Value *>(program.registersOf(op.getVal()), run));
      GlobalAccess access{.type = value->getType(),
                          .predicate = op.getMask() ? program.registersOf(op.getMask())[runs.at(run)] : nullptr};
      addresses.place(access, runs.at(run));
      return splitVector(builder, program.machine.atomicUpdateInWindow(builder, op, access, value));
    });
    return;
  }
  // Several accesses share one pair of fences. A single one waits less without them.
  if (op.getSem() != tt::MemSemantic::RELAXED && program.registersOf(op.getVal()).size() == 1 &&
      program.machine.canOrderUpdate(op)) {
    auto update = [&](Value *pointer, const Runs &, unsigned) {
      return Values{program.machine.orderedUpdate(builder, op, pointer, program.registersOf(op.getVal()).front())};
    };
    return lowerRuns(program, op, op.getMask(), update, /*isOrdered=*/true);
  }
  lowerRuns(program, op, op.getMask(), [&](Value *pointer, const Runs &runs, unsigned run) {
    Value *value = joinVector(builder, runs.gather<Value *>(program.registersOf(op.getVal()), run));
    return splitVector(builder, program.machine.atomicUpdate(builder, op, pointer, value));
  });
}

void lowerAtomic(Program &program, tt::AtomicCASOp op) {
  lowerRuns(program, op, {}, [&](Value *pointer, const Runs &runs, unsigned run) {
    return Values{emitAtomicCas(program.builder, pointer, program.registersOf(op.getCmp())[runs.at(run)],
                                program.registersOf(op.getVal())[runs.at(run)], AtomicOrdering::Monotonic,
                                program.machine.syncScope(program.builder, op.getScope()))};
  });
}

void lowerAtomic(Program &program, tt::AtomicLoadOp op) {
  lowerRuns(program, op, op.getMask(), [&](Value *pointer, const Runs &, unsigned) {
    llvm::LoadInst *load = program.builder.CreateLoad(program.scalars.storageType(op.getType()), pointer);
    load->setAtomic(AtomicOrdering::Monotonic, program.machine.syncScope(program.builder, op.getScope()));
    return Values{program.scalars.fromStorage(load, op.getType())};
  });
}

void lowerAtomic(Program &program, tt::AtomicStoreOp op) {
  lowerRuns(program, op, op.getMask(), [&](Value *pointer, const Runs &runs, unsigned run) {
    Value *value = program.registersOf(op.getValue())[runs.at(run)];
    program.builder.CreateStore(program.scalars.toStorage(value), pointer)
        ->setAtomic(AtomicOrdering::Monotonic, program.machine.syncScope(program.builder, op.getScope()));
    return Values{value};
  });
}

} // namespace prong
