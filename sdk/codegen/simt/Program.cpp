#include "sdk/codegen/simt/Program.h"

#include "core/ir/Encoding.h"
#include "sdk/codegen/simt/Debugging.h"

namespace prong {

using llvm::Value;

/// The most that any user of shared memory asks for.
constexpr unsigned kSharedAlignment = 1024;

/// Tells LLVM that `id` is below `end`, from which it decides the masks of registers that lie past a constant bound.
static Value *below(Value *id, unsigned end) {
  if (auto *call = llvm::dyn_cast<llvm::CallInst>(id))
    call->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, end)});
  return id;
}

Program::Program(llvm::Function &function, const Machine &machine, const KernelPlan &plan, bool enableFpFusion,
                 LineTable *lines)
    : builder(llvm::BasicBlock::Create(function.getContext(), "", &function)), machine(machine), plan(plan),
      geometry(plan.geometry), scalars(builder, machine, enableFpFusion), barriers(builder, [this] { synchronize(); }),
      function(function), lines(lines) {
  auto *memory = new llvm::GlobalVariable(*function.getParent(), llvm::ArrayType::get(builder.getInt8Ty(), 0), false,
                                          llvm::GlobalValue::ExternalLinkage, nullptr, "prong_shared", nullptr,
                                          llvm::GlobalValue::NotThreadLocal, machine.sharedAddressSpace());
  memory->setAlignment(llvm::Align(kSharedAlignment));
  blockShared = sharedBase = memory;
  bindings.thread = below(machine.threadId(builder), plan.threadsPerBlock());
  for (unsigned axis = 0; axis < 3; ++axis)
    gridSizes[axis] = function.getArg(function.arg_size() - 3 + axis);
  warpNumber = builder.CreateLShr(bindings.thread, geometry.threads.laneBits);
  if (!plan.tensorMaps.empty() || plan.persistence)
    warpNumber = machine.sameInWarp(builder, warpNumber);
  if (plan.persistence) {
    groupNumber = builder.CreateLShr(warpNumber, geometry.threads.warpBits);
    warpNumber = builder.CreateAnd(warpNumber, (1U << geometry.threads.warpBits) - 1);
    shareBlock(groupNumber, plan.persistence->commonBytes);
    return;
  }
  ProgramIds &programIds = bindings.programIds;
  for (unsigned axis = 0; axis < 3; ++axis)
    programIds[axis] = below(machine.blockId(builder, axis),
                             llvm::divideCeil(plan.mostPrograms[axis], axis == 0 ? geometry.programsPerBlock : 1));
  if (geometry.longerAlong)
    startLongProgramsFirst(*geometry.longerAlong);
  if (geometry.programsPerBlock == 1)
    return;

  Value *inBlock = builder.CreateLShr(bindings.thread, geometry.threads.bits());
  shareBlock(inBlock, 0);
  programIds[0] =
      builder.CreateAdd(builder.CreateMul(programIds[0], builder.getInt32(geometry.programsPerBlock)), inBlock);

  auto *absent = llvm::BasicBlock::Create(function.getContext(), "", &function);
  auto *present = llvm::BasicBlock::Create(function.getContext(), "", &function);
  builder.CreateCondBr(builder.CreateICmpULT(programIds[0], gridSizes[0]), present, absent);
  llvm::ReturnInst::Create(function.getContext(), absent);
  builder.SetInsertPoint(present);
}

/// Makes this the program at `place` among those whose threads and shared memory follow one another in the block.
void Program::shareBlock(Value *place, uint64_t commonBytes) {
  bindings.thread = builder.CreateAnd(bindings.thread, geometry.threads.count() - 1);
  sharedOffset = builder.Insert(llvm::BinaryOperator::CreateMul(place, builder.getInt32(0)));
  sharedBase = builder.CreatePtrAdd(builder.CreatePtrAdd(blockShared, builder.getInt32(commonBytes)), sharedOffset);
}

/// Blocks start with axis 0 changing fastest. Reversing that alone would leave the last row's long programs to the end,
/// so a few rows go together: not all, whose data would no longer stay in the cache.
void Program::startLongProgramsFirst(unsigned axis) {
  constexpr unsigned kRowBits = 3;
  ProgramIds &programIds = bindings.programIds;
  if (axis == 0) {
    Value *rows = builder.CreateSelect(builder.CreateIsNull(builder.CreateLShr(gridSizes[0], 32 - kRowBits)),
                                       builder.getInt32(1U << kRowBits), builder.getInt32(1));
    Value *firstRow = builder.CreateAnd(programIds[1], builder.CreateNeg(rows));
    Value *height =
        builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, rows, builder.CreateSub(gridSizes[1], firstRow));
    Value *place =
        builder.CreateAdd(builder.CreateMul(builder.CreateSub(programIds[1], firstRow), gridSizes[0]), programIds[0]);
    programIds[0] = builder.CreateUDiv(place, height);
    programIds[1] = builder.CreateAdd(firstRow, builder.CreateSub(place, builder.CreateMul(programIds[0], height)));
  }
  programIds[axis] = builder.CreateAdd(gridSizes[axis], builder.CreateNot(programIds[axis]));
}

uint64_t Program::finish() {
  builder.CreateRetVoid();
  uint64_t bytes = llvm::alignTo(shared.size(), plan.persistence ? kSharedAlignment : 16);
  if (sharedOffset)
    sharedOffset->setOperand(1, builder.getInt32(bytes));
  return plan.persistence ? plan.persistence->commonBytes + bytes * plan.persistence->groups
                          : bytes * geometry.programsPerBlock;
}

void Program::synchronize() {
  if (geometry.threads.warpBits == 0)
    machine.warpBarrier(builder);
  else if (plan.persistence)
    machine.copyEngine()->groupBarrier(builder, groupNumber, geometry.threads.count());
  else
    machine.blockBarrier(builder);
}

void Program::setLocation(mlir::Operation *op) {
  if (lines)
    builder.SetCurrentDebugLocation(lines->get(op->getLoc()));
}

Values Program::registersOfAll(mlir::ValueRange all) const {
  Values registers;
  for (mlir::Value value : all)
    registers.append(registersOf(value));
  return registers;
}

void Program::bindAll(mlir::ValueRange all, llvm::ArrayRef<Value *> registers) {
  for (mlir::Value value : all) {
    unsigned count = layoutOf(value).numRegisters();
    bind(value, Values(registers.take_front(count)));
    registers = registers.drop_front(count);
  }
}

LinearLayout Program::layoutOf(mlir::Value value) {
  auto [entry, isNew] = layouts.try_emplace(value.getType());
  if (isNew) {
    auto tile = mlir::dyn_cast<mlir::RankedTensorType>(value.getType());
    entry->second = tile ? getLayout(tile)->canonical() : geometry.threads.rowMajor(0);
  }
  return entry->second;
}

Value *Program::applyLinear(Value *number, llvm::ArrayRef<BitVector32> bases) {
  // Bits that move by the same distance move together.
  std::map<int, unsigned> movedBy;
  for (auto [from, basis] : llvm::enumerate(bases))
    for (int to = 0; (basis >> to) != 0; ++to)
      if (basis >> to & 1)
        movedBy[to - static_cast<int>(from)] |= 1U << from;

  Value *result = nullptr;
  BitVector32 used = 0;
  for (auto [distance, bits] : movedBy) {
    Value *part = builder.CreateAnd(number, bits);
    if (distance != 0)
      part = distance > 0 ? builder.CreateShl(part, distance) : builder.CreateLShr(part, -distance);
    BitVector32 reached = distance > 0 ? bits << distance : bits >> -distance;
    result = !result            ? part
             : (used & reached) ? builder.CreateXor(result, part)
                                : builder.CreateOr(result, part, "", true);
    used |= reached;
  }
  return result ? result : builder.getInt32(0);
}

Values Program::indices(const LinearLayout &layout) {
  LinearLayout::Bases threads = layout.threads();
  Value *first = applyToThread(threads);
  BitVector32 varying = std::reduce(threads.begin(), threads.end(), 0U, std::bit_or());
  // Bits that no thread sets are added, which folds into addresses.
  llvm::SmallDenseMap<BitVector32, Value *> flipped{{0, first}};
  return llvm::map_to_vector(llvm::seq(layout.numRegisters()), [&](unsigned reg) {
    BitVector32 element = layout.elementOf(reg);
    Value *&base = flipped[element & varying];
    if (!base)
      base = builder.CreateXor(first, element & varying);
    return (element & ~varying) ? builder.CreateAdd(base, builder.getInt32(element & ~varying), "", true, true) : base;
  });
}

Value *Program::hasNoneOf(unsigned bits) {
  return bits ? builder.CreateIsNull(builder.CreateAnd(bindings.thread, bits)) : nullptr;
}

Value *Program::both(Value *first, Value *second) {
  return first && second ? builder.CreateAnd(first, second) : first ? first : second;
}

void Program::when(Value *predicate, llvm::function_ref<void()> body) {
  if (predicate)
    emitWhen(builder, predicate, body);
  else
    body();
}

LoopRange Program::rangeOf(mlir::scf::ForOp loop) const {
  auto scalar = [&](mlir::Value value) { return registersOf(value).front(); };
  return {scalar(loop.getLowerBound()), scalar(loop.getUpperBound()), scalar(loop.getStep()), loop.getUnsignedCmp()};
}

llvm::FailureOr<Values>
Program::emitLoop(const LoopRange &range, llvm::ArrayRef<Value *> initial,
                  llvm::function_ref<llvm::FailureOr<Values>(Value *, llvm::ArrayRef<Value *>)> body) {
  Barriers::Loop loop(barriers);
  llvm::FailureOr<Values> results =
      emitFor(builder, range, initial, [&](Value *index, llvm::ArrayRef<Value *> carried) {
        llvm::FailureOr<Values> next = body(index, carried);
        loop.repeat();
        return next;
      });
  if (llvm::succeeded(results))
    loop.leave();
  return results;
}

Value *Program::addressOf(const SharedBuffer &buffer) {
  return builder.CreatePtrAdd(sharedBase, builder.getInt32(buffer.offset));
}

llvm::FailureOr<Values> Program::combine(mlir::Region &combiner, llvm::ArrayRef<Value *> left,
                                         llvm::ArrayRef<Value *> right) {
  auto outerValue = [&](mlir::Value value) { return registersOf(value).front(); };
  auto otherOp = [&](mlir::Operation *op, llvm::ArrayRef<Value *> operands) -> llvm::FailureOr<Values> {
    auto assertion = mlir::dyn_cast<tt::AssertOp>(op);
    if (!assertion)
      return op->emitError() << "'" << op->getName()
                             << "' cannot be used in the function of a reduction or scan on a GPU";
    emitAssertion(*this, assertion, operands);
    return Values();
  };
  Values arguments(left);
  llvm::append_range(arguments, right);
  return scalars.emitRegion(combiner, arguments, {outerValue, otherOp});
}

} // namespace prong
