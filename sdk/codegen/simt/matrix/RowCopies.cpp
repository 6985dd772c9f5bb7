#include "sdk/codegen/simt/matrix/RowCopies.h"

#include "sdk/codegen/simt/Words.h"

namespace prong {

using llvm::Value;

constexpr unsigned kPieceWords = RowCopies::kPieceBytes / 4;

bool RowCopies::suits(const Box &box, unsigned lanes) {
  return box.width() * box.elementBytes() <= lanes * kPieceBytes &&
         box.bytes() >= CopyEngine::kProducerWarps * lanes * kPieceBytes;
}

RowCopies::RowCopies(Program &program, const PrefetchedLoad &load)
    : program(program), builder(program.builder), box(program.plan.boxes.at(load.op)), shared(load.layout),
      piecesInRow(box.width() * box.elementBytes() / kPieceBytes),
      ownPiece(builder.CreateAnd(program.thread(), piecesInRow - 1)) {
  ThreadShape producer{program.geometry.threads.laneBits, llvm::Log2_32(CopyEngine::kProducerWarps)};
  LinearLayout::Bases order;
  for (unsigned piece = 1; piece < box.bytes() / kPieceBytes; piece *= 2)
    order.push_back(piece);
  rows = producer.distribute(order, 0).map([&](BitVector32 piece) { return piece / piecesInRow; });
}

llvm::SmallVector<RowCopies::Row> RowCopies::ownRows() {
  unsigned period = std::max(8U, kPieceBytes / box.elementBytes());
  Value *first = program.applyToThread(rows.threads());
  return llvm::map_to_vector(llvm::seq(rows.numRegisters()), [&](unsigned reg) {
    unsigned step = rows.elementOf(reg);
    return Row{builder.CreateAdd(first, builder.getInt32(step % period)), step - step % period};
  });
}

Value *RowCopies::addressOf(Value *slot, Row row, Value *piece) {
  IndexBits bits(box.type.getShape());
  auto inBytes = [&](unsigned axis, unsigned skipped) {
    return llvm::map_to_vector(llvm::seq(skipped, bits.width(axis)), [&](unsigned bit) {
      return shared.offsets[bits.shift(axis) + bit] * box.elementBytes();
    });
  };
  auto down = inBytes(1 - box.columnAxis, 0),
       across = inBytes(box.columnAxis, llvm::Log2_32(kPieceBytes / box.elementBytes()));
  Value *offset = builder.CreateXor(program.applyLinear(row.base, down), program.applyLinear(piece, across));
  return builder.CreatePtrAdd(builder.CreatePtrAdd(slot, offset), builder.getInt32(combine(down, row.more)));
}

Value *RowCopies::inMargin(Value *margin, Row row) {
  Value *base = builder.CreatePtrAdd(margin, builder.CreateMul(row.base, builder.getInt32(kPieceBytes)));
  return builder.CreatePtrAdd(base, builder.getInt32(row.more * kPieceBytes));
}

/// The bytes before the row in its first piece.
Value *RowCopies::skewOf(Row row) {
  llvm::Type *word = builder.getInt32Ty();
  Value *start = builder.CreateAdd(builder.CreatePtrToInt(scalar(box.first), word),
                                   builder.CreateMul(row.base, builder.CreateTrunc(scalar(box.rowBytes), word)));
  return box.isSkewed ? builder.CreateAnd(start, kPieceBytes - 1) : builder.getInt32(0);
}

Value *RowCopies::sourceOf(Row row, Value *piece) {
  Value *stride = scalar(box.rowBytes);
  Value *start = builder.CreatePtrAdd(scalar(box.first),
                                      builder.CreateMul(builder.CreateZExt(row.base, builder.getInt64Ty()), stride));
  start = builder.CreatePtrAdd(start,
                               builder.CreateSub(builder.CreateMul(piece, builder.getInt32(kPieceBytes)), skewOf(row)));
  return builder.CreatePtrAdd(start, builder.CreateMul(stride, builder.getInt64(row.more)));
}

/// Reads no byte past the last that the mask keeps, and writes zeros for those.
void RowCopies::copyKept(Row row, Value *piece, Value *destination) {
  Value *zero = builder.getInt32(0), *columns = scalar(box.columns), *size = builder.getInt32(kPieceBytes);
  Value *end = builder.CreateAdd(builder.CreateMul(columns, builder.getInt32(box.elementBytes())), skewOf(row));
  Value *left = builder.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, end, builder.CreateMul(piece, size));
  Value *isKept =
      builder.CreateAnd(builder.CreateICmpULT(row.base, scalar(box.rows)), builder.CreateIsNotNull(columns));
  program.machine.copyEngine()->copyPiece(
      builder, destination, sourceOf(row, piece),
      builder.CreateSelect(isKept, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, left, size), zero));
}

Value *RowCopies::start(Value *slot, Value *margin) {
  auto whole = [&] {
    for (Row row : ownRows())
      program.machine.copyAsync(builder, addressOf(slot, row, ownPiece),
                                {sourceOf(row, ownPiece), wordsType(builder.getInt32Ty(), kPieceWords)});
    return Values();
  };
  auto cut = [&] {
    LoopRange all{builder.getInt32(0), builder.getInt32(rows.numRegisters()), builder.getInt32(1), false, true};
    emitFor(builder, all, [&](Value *reg) {
      Row row{builder.CreateAdd(program.applyToThread(rows.threads()), program.applyLinear(reg, rows.registers))};
      copyKept(row, ownPiece, addressOf(slot, row, ownPiece));
    });
    return Values();
  };
  Value *isWhole = builder.CreateAnd(builder.CreateICmpEQ(scalar(box.rows), builder.getInt32(box.height())),
                                     builder.CreateICmpEQ(scalar(box.columns), builder.getInt32(box.width())));
  std::ignore = emitIf(builder, isWhole, whole, cut);
  if (!box.isSkewed)
    return builder.getInt32(0);

  // The lanes of a row share out the last pieces of the rows that they have.
  LinearLayout last = rows;
  for (BitVector32 &basis : last.lanes)
    if (basis == 0 && !last.registers.empty())
      basis = last.registers.pop_back_val();
  program.when(program.hasNoneOf(last.copyBits()), [&] {
    for (Value *row : program.indices(last))
      copyKept({row}, builder.getInt32(piecesInRow), inMargin(margin, {row}));
  });
  auto low = [&](Value *bytes) {
    return builder.CreateAnd(builder.CreateTrunc(bytes, builder.getInt32Ty()), kPieceBytes - 1);
  };
  return builder.CreateOr(low(builder.CreatePtrToInt(scalar(box.first), builder.getInt64Ty())),
                          builder.CreateShl(low(scalar(box.rowBytes)), Box::kPieceBits));
}

/// The piece that starts in the first of two at the low bits of `bytes`.
static Value *pieceFrom(llvm::IRBuilderBase &builder, Values words, Value *bytes) {
  for (unsigned step = kPieceWords / 2; step > 0; step /= 2) {
    Value *moves = builder.CreateIsNotNull(builder.CreateAnd(bytes, uint64_t{4} * step));
    for (unsigned word = 0; word < kPieceWords + step; ++word)
      words[word] = builder.CreateSelect(moves, words[word + step], words[word]);
  }
  Value *bits = builder.CreateShl(bytes, 3);
  return joinVector(builder, llvm::map_to_vector(llvm::seq(kPieceWords), [&](unsigned word) -> Value * {
                      return builder.CreateIntrinsic(builder.getInt32Ty(), llvm::Intrinsic::fshr,
                                                     {words[word + 1], words[word], bits});
                    }));
}

void RowCopies::move(Value *slot, Value *margin, Value *skew) {
  // As many as the producer's registers hold.
  constexpr size_t kRowsAtOnce = 4;
  if (!box.isSkewed)
    return;
  llvm::Type *type = llvm::FixedVectorType::get(builder.getInt32Ty(), kPieceWords);
  llvm::Align alignment(kPieceBytes);
  program.when(builder.CreateIsNotNull(skew), [&] {
    Value *next = builder.CreateAdd(ownPiece, builder.getInt32(1)),
          *isLast = builder.CreateICmpEQ(next, builder.getInt32(piecesInRow));
    llvm::SmallVector<Row> all = ownRows();
    for (llvm::ArrayRef<Row> left = all; !left.empty(); left = left.drop_front(std::min(kRowsAtOnce, left.size()))) {
      Values moved = llvm::map_to_vector(left.take_front(kRowsAtOnce), [&](Row row) {
        Values words;
        for (Value *from : {addressOf(slot, row, ownPiece),
                            builder.CreateSelect(isLast, inMargin(margin, row), addressOf(slot, row, next))})
          words.append(splitVector(builder, builder.CreateAlignedLoad(type, from, alignment)));
        return pieceFrom(
            builder, words,
            builder.CreateAdd(skew, builder.CreateMul(row.base, builder.CreateLShr(skew, Box::kPieceBits))));
      });
      program.machine.warpBarrier(builder);
      for (auto [row, piece] : llvm::zip(left, moved))
        builder.CreateAlignedStore(piece, addressOf(slot, row, ownPiece), alignment);
    }
  });
}

} // namespace prong
