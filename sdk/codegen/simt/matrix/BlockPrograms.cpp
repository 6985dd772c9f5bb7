#include "sdk/codegen/simt/matrix/BlockPrograms.h"

namespace prong {

using llvm::Value;

/// The block's program that comes `turns` later, with axis 0 changing fastest. The last axis may pass its end.
static ProgramIds advance(Program &program, ProgramIds ids, Value *turns) {
  llvm::IRBuilderBase &builder = program.builder;
  Value *carry = builder.CreateMul(turns, program.machine.copyEngine()->blockCount(builder));
  for (unsigned axis = 0; axis < 2; ++axis) {
    Value *sum = builder.CreateAdd(ids[axis], carry), *size = program.gridSize(axis);
    Values digit = *emitIf(
        builder, builder.CreateICmpULT(sum, size), [&] { return Values{sum, builder.getInt32(0)}; },
        [&] { return Values{builder.CreateURem(sum, size), builder.CreateUDiv(sum, size)}; });
    ids[axis] = digit[0];
    carry = digit[1];
  }
  ids[2] = builder.CreateAdd(ids[2], carry);
  return ids;
}

/// The program that takes the place of `ids` in the usual order. A grid too large to count in 32 bits keeps that order.
static ProgramIds inBands(Program &program, ProgramIds ids) {
  llvm::IRBuilderBase &builder = program.builder;
  Value *width = program.gridSize(0), *height = program.gridSize(1), *band = builder.getInt32(8);
  Value *number = builder.CreateAdd(builder.CreateMul(ids[1], width), ids[0]);
  Value *first = builder.CreateAnd(builder.CreateUDiv(number, height), builder.CreateNeg(band));
  Value *inBand = builder.CreateSub(number, builder.CreateMul(first, height));
  band = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, band, builder.CreateSub(width, first));
  Value *isCounted = builder.CreateIsNull(builder.CreateLShr(builder.CreateOr(width, height), 16));
  return {builder.CreateSelect(isCounted, builder.CreateAdd(first, builder.CreateURem(inBand, band)), ids[0]),
          builder.CreateSelect(isCounted, builder.CreateUDiv(inBand, band), ids[1]), ids[2]};
}

llvm::FailureOr<Values> forEachProgram(Program &program, Value *first, unsigned stride, const Values &initial,
                                       llvm::function_ref<llvm::FailureOr<Values>(llvm::ArrayRef<Value *>)> step) {
  llvm::IRBuilderBase &builder = program.builder;
  Value *zero = builder.getInt32(0);
  Values carried{program.machine.blockId(builder, 0), zero, zero, first};
  carried.append(initial);
  Barriers::Loop programs(program.barriers);
  auto find = [&](llvm::ArrayRef<Value *> values) {
    ProgramIds ids = advance(program, {values[0], values[1], values[2]}, values[3]);
    Values found{builder.CreateICmpULT(ids[2], program.gridSize(2)), ids[0], ids[1], ids[2]};
    llvm::append_range(found, values.drop_front(4));
    return found;
  };
  auto run = [&](llvm::ArrayRef<Value *> values) -> llvm::FailureOr<Values> {
    ProgramIds ids{values[0], values[1], values[2]};
    program.bindings.programIds = program.plan.persistence->runsInBands ? inBands(program, ids) : ids;
    llvm::FailureOr<Values> next = step(values.drop_front(3));
    if (llvm::succeeded(next))
      next->insert(next->begin(), {values[0], values[1], values[2], builder.getInt32(stride)});
    programs.repeat();
    return next;
  };
  llvm::FailureOr<Values> last = emitWhile(builder, carried, find, run);
  if (llvm::failed(last))
    return llvm::failure();
  programs.leave();
  return Values(llvm::ArrayRef(*last).drop_front(3));
}

} // namespace prong
