// Copies a box whose rows may start anywhere, which the copy engine cannot do. The producer's warps copy the aligned
// pieces that cover each row in the background, and later move the row into its place:
//
//     in memory    . . . a b c d e | f g h i j k l m | n o p . . . . .
//     copied       . . . a b c d e | f g h i j k l m                     and n o p to the slot's margin
//     moved        a b c d e f g h | i j k l m n o p
//
// A row stays with one warp, so no barrier is needed.
#pragma once

#include "sdk/codegen/simt/Program.h"

namespace prong {

class RowCopies {
public:
  static constexpr unsigned kPieceBytes = 1U << Box::kPieceBits;

  /// Whether the producer's warps, of `lanes` each, divide the box evenly.
  static bool suits(const Box &box, unsigned lanes);
  static uint64_t marginBytes(const Box &box) { return box.isSkewed ? uint64_t{box.height()} * kPieceBytes : 0; }

  RowCopies(Program &program, const PrefetchedLoad &load);

  /// Starts the copies of the iteration whose producer has just run. Gives the *skew*, an i32 that tells where each row
  /// starts in its first piece. It is 0 if all start with it.
  llvm::Value *start(llvm::Value *slot, llvm::Value *margin);
  /// Once the warp's copies have ended.
  void move(llvm::Value *slot, llvm::Value *margin, llvm::Value *skew);

private:
  /// A row's number as a sum. Rows with one `base` start at the same place in a piece, and are swizzled alike.
  struct Row {
    llvm::Value *base;
    unsigned more = 0;
  };

  llvm::SmallVector<Row> ownRows();
  llvm::Value *skewOf(Row row);
  llvm::Value *sourceOf(Row row, llvm::Value *piece);
  void copyKept(Row row, llvm::Value *piece, llvm::Value *destination);
  llvm::Value *addressOf(llvm::Value *slot, Row row, llvm::Value *piece);
  llvm::Value *inMargin(llvm::Value *margin, Row row);
  llvm::Value *scalar(mlir::Value value) const { return program.registersOf(value).front(); }

  Program &program;
  llvm::IRBuilderBase &builder;
  const Box &box;
  const SharedLayout &shared;
  unsigned piecesInRow;
  /// The rows of which a thread has one piece, and which piece that is.
  LinearLayout rows;
  llvm::Value *ownPiece;
};

} // namespace prong
