// What loads and stores of tiles have in common.
//
// The code that computes never sees a mask or a pointer. It reads and writes *views*, and each access decides at run
// time what its view is. Where the rows are contiguous and the mask is true, it is the array itself. Otherwise it is a
// staging buffer, which a small loop fills beforehand or empties afterwards. So the computation exists once, and only
// that loop deals with ragged edges, strides, gathers and overlapping arguments.
#pragma once

#include "sdk/codegen/loops/AccessFacts.h"
#include "sdk/codegen/loops/Tiles.h"

namespace prong::loops {

/// The i1 that says whether a guard of the analysis, which may be null, holds.
inline llvm::Value *holds(Tiles &tiles, mlir::Value guard) {
  return guard ? tiles.scalar(guard) : tiles.builder.getTrue();
}

/// If `isBox`, the live elements of an access are those from `starts` to `ends`, which are i64.
struct LiveBox {
  LiveBox(Tiles &tiles, const AccessFacts &facts, llvm::ArrayRef<int64_t> shape, mlir::Value mask);

  llvm::Value *isBox;
  Values starts, ends;
};

/// One load or store of a tile, at the point where it is emitted.
class Access : LiveBox {
public:
  Access(Tiles &tiles, const AccessFacts &facts, tt::LoadOp op);
  Access(Tiles &tiles, const AccessFacts &facts, tt::StoreOp op);

  /// Whether the array has the tile's rows as a view needs them, and the live elements are those below the ends.
  llvm::Value *isPlain() const;
  /// For each axis, an i64 from which on no element is live.
  const Values &getEnds() const { return ends; }
  /// The array as a view. It needs `isPlain`.
  View arrayView() const;
  /// Whether the rows are known to be contiguous wherever the guard of the addresses holds.
  bool hasRows() const;

  /// Arranges for the tile that comes next to be fetched by `deadline`, if the i1 `isWanted` holds. Rows that are
  /// scattered are requested at once instead, and where the next tile is anyone's guess, those of this one.
  void prefetch(mlir::Operation *op, Time deadline, llvm::Value *isWanted);

  /// The tile's home. `mayUseArray` implies `isPlain`. The array is used if, besides, the mask is all true; if it ends
  /// between two vectors of at most `box` and the dead ones are skipped; or, for one long row, up to the ragged end.
  Home place(llvm::Value *mayUseArray, llvm::ArrayRef<int64_t> box);
  /// After `place`: whether nothing is staged.
  llvm::Value *isAllInArray() const { return allInArray; }

  /// After `place`: loads the rest of the tile into the staging buffer, or stores it from there. In Transfer.cpp.
  void transferRest();

private:
  Access(Tiles &tiles, const AccessFacts &facts, mlir::Value pointers, mlir::Value mask);

  void prefetchRows(llvm::Value *move);

  Shape transferBox() const;
  /// Whether all lanes are live, and whether none is. Both may be false when they are not sure.
  std::pair<llvm::Value *, llvm::Value *> testLanes(const Position &corner, const Shape &box);
  llvm::Value *followsStrides(const Position &corner, const Shape &box);
  void transferVector(const Position &corner, const Shape &box);
  void transferAtOnce(const Position &corner, const Shape &box, bool isMasked);
  void transferLanes(const Position &corner, const Shape &box);
  void transferElement(const Position &at);
  void copyElement(llvm::Value *address, llvm::Value *staged);
  llvm::Value *fallback(const Position &at);

  Tiles &tiles;
  llvm::IRBuilderBase &builder;
  const AccessFacts &facts;
  mlir::Value pointers, mask, other;
  Shape shape;
  bool isLoad = false;
  bool isVolatile = false;
  /// Nothing touches the vectors that lie wholly past the ends.
  bool skipsDead = false;

  View staging;
  llvm::Value *allInArray = nullptr;
  /// Where the staged part begins, if not at the first element.
  Values stagedFrom;
};

} // namespace prong::loops
