#include "sdk/codegen/simt/Stashes.h"

#include "sdk/codegen/layout/Runs.h"
#include "sdk/codegen/scalar/Calls.h"
#include "sdk/codegen/simt/Words.h"

namespace prong {
namespace {

using llvm::Value;

/// A thread's part of one tile, as vectors. In shared memory the same vectors of all threads lie side by side.
struct Pieces {
  Pieces(Program &program, mlir::Value stash) : element(program.scalars.elementType(stash.getType())) {
    unsigned registers = program.layoutOf(stash).numRegisters();
    length = std::min(registers, kWidestAccessBytes / bytesOf(element));
    count = registers / length;
    type = wordsType(element, length);
    bytes = length * bytesOf(element);
  }

  Value *address(Program &program, mlir::Value stash, mlir::Value index, unsigned piece) const {
    llvm::IRBuilderBase &builder = program.builder;
    Value *base = program.registersOf(stash).front();
    bool isShared = base->getType()->getPointerAddressSpace() == program.machine.sharedAddressSpace();
    unsigned step = bytes * (isShared ? program.geometry.threads.count() : 1);
    Value *tile = builder.CreateMul(program.registersOf(index).front(), builder.getInt32(count * step), "", true, true);
    return builder.CreatePtrAdd(builder.CreatePtrAdd(base, tile), builder.getInt32(piece * step));
  }

  llvm::Type *element, *type;
  unsigned length, count, bytes;
};

} // namespace

void placeStashes(Program &program, mlir::Block &body) {
  llvm::IRBuilderBase &builder = program.builder;
  MachineLimits limits = program.machine.limits();
  unsigned threads = program.geometry.threads.count();
  // The rest is for reductions and conversions.
  uint64_t room = threads == limits.threadsPerBlock ? limits.sharedBytes * 3 / 5 : 0;
  body.walk([&](ttg::StashOp op) {
    Pieces pieces(program, op);
    uint64_t bytes = uint64_t{op.getCount()} * pieces.count * pieces.bytes;
    if (bytes * threads <= room) {
      room -= bytes * threads;
      Value *own = builder.CreateMul(program.thread(), builder.getInt32(pieces.bytes));
      program.bind(op, {builder.CreatePtrAdd(program.addressOf(program.allocate(bytes * threads)), own)});
      return;
    }
    llvm::AllocaInst *memory = allocateOnStack(builder, llvm::ArrayType::get(builder.getInt8Ty(), bytes));
    memory->setAlignment(llvm::Align(kWidestAccessBytes));
    program.bind(op, {memory});
  });
}

void lowerPut(Program &program, ttg::PutOp op) {
  llvm::IRBuilderBase &builder = program.builder;
  Pieces pieces(program, op.getStash());
  llvm::ArrayRef<Value *> registers = program.registersOf(op.getTile());
  for (unsigned piece = 0; piece < pieces.count; ++piece)
    builder.CreateAlignedStore(
        joinVector(builder, toWords(builder, registers.slice(size_t{piece} * pieces.length, pieces.length))),
        pieces.address(program, op.getStash(), op.getIndex(), piece), llvm::Align(pieces.bytes));
}

void lowerGet(Program &program, ttg::GetOp op) {
  llvm::IRBuilderBase &builder = program.builder;
  Pieces pieces(program, op.getStash());
  Values registers;
  for (unsigned piece = 0; piece < pieces.count; ++piece) {
    Value *words = builder.CreateAlignedLoad(pieces.type, pieces.address(program, op.getStash(), op.getIndex(), piece),
                                             llvm::Align(pieces.bytes));
    registers.append(fromWords(builder, splitVector(builder, words), pieces.element));
  }
  program.bind(op, registers);
}

} // namespace prong
