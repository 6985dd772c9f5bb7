#include "sdk/codegen/simt/rewrite/FlatIndices.h"

#include "sdk/codegen/analysis/IndexTiles.h"
#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/analysis/Recomputable.h"
#include "sdk/codegen/analysis/Rewriting.h"
#include "sdk/codegen/analysis/Scalar.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace prong {
namespace {

constexpr int64_t kSectorBytes = 32, kFewestColumns = 32;

/// A flat index seen as rows of `length` elements, of which a program takes `count`.
struct Rows {
  int64_t length, count;
};

/// `program_id(0) * size + arange(0, size)`, if the kernel knows its place on that axis through nothing else.
Value findFlatIndex(tt::FuncOp kernel) {
  auto ids =
      llvm::filter_to_vector(kernel.getOps<tt::GetProgramIdOp>(), [](auto id) { return id.getAxisAsInt() == 0; });
  auto ranges = llvm::to_vector(kernel.getOps<tt::MakeRangeOp>());
  if (ids.size() != 1 || ranges.size() != 1 || !ids[0]->hasOneUse() || !ranges[0]->hasOneUse() ||
      ranges[0].getStart() != 0)
    return {};
  Operation *product = *ids[0]->user_begin(), *sum = *ranges[0]->user_begin();
  if (!isa<arith::MulIOp>(product) || getConstantIntValue(product->getOperand(1)) != ranges[0].getEnd() ||
      !product->hasOneUse())
    return {};
  Operation *splat = *product->user_begin();
  bool isFlat = isa<tt::SplatOp>(splat) && splat->hasOneUse() && *splat->user_begin() == sum && isa<arith::AddIOp>(sum);
  return isFlat ? sum->getResult(0) : Value();
}

bool isElementwiseOver(tt::FuncOp kernel, Value flat) {
  return llvm::all_of(kernel.getOps(), [&](Operation &op) {
    if (isa<tt::LoadOp, tt::StoreOp>(op))
      return !effectsOf(&op).orders && tt::getShape(op.getOperand(0).getType()) == tt::getShape(flat.getType());
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      return !isa<ShapedType>(constant.getType()) || isa<SplatElementsAttr>(constant.getValue());
    return !effectsOf(&op).any() &&
           (op.hasTrait<OpTrait::Elementwise>() ||
            isa<tt::SplatOp, tt::MakeRangeOp, tt::GetProgramIdOp, tt::ReturnOp, tt::AssumeOp>(op));
  });
}

class Tiler {
public:
  Tiler(tt::FuncOp kernel, Value flat)
      : kernel(kernel), flat(flat), size(tt::getShape(flat.getType()).front()), scalars(kernel, nullptr) {}

  void run() {
    Recomputable recomputable(kernel);
    for (Operation &op : kernel.getOps()) {
      if (!isa<tt::LoadOp, tt::StoreOp>(op))
        continue;
      // Each element writes an address of its own.
      if (!recomputable.contains(op.getOperand(0)) || !offsetAt(op.getOperand(0), 0) ||
          (isa<tt::StoreOp>(op) && !isFlatPointer(op.getOperand(0))))
        return;
      accesses.push_back(&op);
    }
    if (std::optional<Rows> rows = findRows())
      rewrite(*rows);
  }

private:
  bool isFlatPointer(Value pointers) const {
    auto add = pointers.getDefiningOp<tt::AddPtrOp>();
    return add && add.getOffset() == flat && add.getPtr().getDefiningOp<tt::SplatOp>();
  }

  /// The element of a tile of indices, or of offsets from an argument, where the flat index is `at`. With `atMost`, a
  /// bound of all elements up to there instead. Null unless it is made with small constants that are not negative.
  Scalar evaluate(Value tile, Scalar at, bool atMost) {
    if (tile == flat)
      return at;
    if (std::optional<int64_t> constant = getConstantIntValue(tile))
      return llvm::isUInt<31>(*constant) ? at.like(*constant) : Scalar();
    Operation *op = tile.getDefiningOp();
    if (isa<tt::SplatOp>(op))
      return holdsPointers(tile) && isa<BlockArgument>(op->getOperand(0)) ? at.like(0) : Scalar();
    if (integerWidth(tile.getType()) < 32 ||
        !isa<tt::AddPtrOp, arith::AddIOp, arith::MulIOp, arith::DivSIOp, arith::RemSIOp>(op))
      return {};
    Scalar left = evaluate(op->getOperand(0), at, atMost), right = evaluate(op->getOperand(1), at, atMost);
    if (!left || !right ||
        (isa<arith::DivSIOp, arith::RemSIOp>(op) && getConstantIntValue(op->getOperand(1)).value_or(0) < 1))
      return {};
    Scalar result = isa<arith::MulIOp>(op)     ? left * right
                    : isa<arith::DivSIOp>(op)  ? left.apply(IntOp::DivU, right)
                    : !isa<arith::RemSIOp>(op) ? left + right
                    : atMost                   ? right + -1
                                               : left.apply(IntOp::RemU, right);
    if (atMost)
      isSafe = isSafe & (result <= INT32_MAX);
    return result;
  }

  std::optional<int64_t> offsetAt(Value pointers, int64_t at) {
    Scalar offset = evaluate(pointers, scalars.constant(64, at), false);
    return offset ? offset.getConstant() : std::nullopt;
  }

  /// Looks for a row length such that some load is scattered along the rows, and contiguous across them.
  std::optional<Rows> findRows() {
    for (Operation *user : flat.getUsers()) {
      int64_t length = isa<arith::DivSIOp>(user) ? getConstantIntValue(user->getOperand(1)).value_or(0) : 0;
      for (Operation *access : accesses) {
        Value pointers = access->getOperand(0);
        int64_t bytes = pointeeBytes(pointers.getType()), first = *offsetAt(pointers, 0);
        int64_t count = std::min(2 * kSectorBytes / bytes, size / kFewestColumns);
        // The rows of a short length are in one program as it is.
        if (count > 1 && length * count > size && offsetAt(pointers, length) == first + 1 &&
            (*offsetAt(pointers, 1) - first) * bytes >= kSectorBytes)
          return Rows{length, count};
      }
    }
    return std::nullopt;
  }

  /// Whether this program is among those that share out whole groups of rows, and they may.
  Value isTiled(ImplicitLocOpBuilder &builder, Value program, Rows rows) {
    Scalar programs = scalars.leaf(tt::GetNumProgramsOp::create(builder, tt::ProgramIDDim::X));
    Scalar whole =
        programs - programs.apply(IntOp::RemU, programs.like(rows.length / std::gcd(rows.length, size / rows.count)));
    Scalar last = whole.resize(64) * size + -1;
    isSafe = (scalars.leaf(program) < whole) & (last <= INT32_MAX);
    auto intervals = llvm::map_to_vector(accesses, [&](Operation *access) {
      Value pointers = access->getOperand(0);
      Scalar begin = scalars.leaf(kernel.getArgument(originsOf(pointers).arguments.front())).resize(64);
      return std::pair(begin, begin + (evaluate(pointers, last, true) + 1) * pointeeBytes(pointers.getType()));
    });
    for (auto [store, written] : llvm::zip_equal(accesses, intervals))
      for (auto [other, touched] : llvm::zip_equal(accesses, intervals))
        if (isa<tt::StoreOp>(store) && other->getOperand(0) != store->getOperand(0))
          isSafe = isSafe & ((written.second <= touched.first) | (touched.second <= written.first));
    return isSafe.materialize();
  }

  /// The groups of rows stand side by side, as one wide matrix whose columns the programs share out.
  void buildTiled(ImplicitLocOpBuilder &builder, Value program, Rows rows, ArrayRef<Operation *> body) {
    auto type = RankedTensorType::get({rows.count, size / rows.count}, builder.getI32Type());
    auto number = [&](int64_t value) -> Value {
      return arith::ConstantOp::create(builder, DenseElementsAttr::get(type, static_cast<int32_t>(value)));
    };
    auto scaledSum = [&](Value high, int64_t scale, Value low) -> Value {
      return arith::AddIOp::create(builder, arith::MulIOp::create(builder, high, number(scale)), low);
    };
    Value wide = scaledSum(symbolic::buildSplat(builder, type, program), size / rows.count,
                           symbolic::buildIndex(builder, type, 1));
    Value column = arith::RemUIOp::create(builder, wide, number(rows.length));
    Value row = scaledSum(arith::DivUIOp::create(builder, wide, number(rows.length)), rows.count,
                          symbolic::buildIndex(builder, type, 0));

    IRMapping copies;
    copies.map(flat, scaledSum(row, rows.length, column));
    auto quotient = [&](Value dividend, int64_t divisor) {
      if (dividend == flat && divisor % rows.length == 0)
        return builder.createOrFold<arith::DivUIOp>(row, number(divisor / rows.length));
      return builder.createOrFold<arith::DivUIOp>(copies.lookup(dividend), number(divisor));
    };
    auto remainder = [&](Value dividend, int64_t divisor) -> Value {
      if (dividend != flat || rows.length % divisor != 0)
        return arith::RemUIOp::create(builder, copies.lookup(dividend), number(divisor));
      return divisor == rows.length ? column : arith::RemUIOp::create(builder, column, number(divisor));
    };
    llvm::DenseSet<Value> nonNegative{flat};
    for (Operation *op : body) {
      if (op == flat.getDefiningOp() || isa<tt::MakeRangeOp>(op))
        continue;
      int64_t divisor =
          isa<arith::DivSIOp, arith::RemSIOp>(op) ? getConstantIntValue(op->getOperand(1)).value_or(0) : 0;
      if (divisor > 0 && nonNegative.contains(op->getOperand(0))) {
        Value dividend = op->getOperand(0);
        nonNegative.insert(op->getResult(0));
        copies.map(op->getResult(0),
                   isa<arith::DivSIOp>(op) ? quotient(dividend, divisor) : remainder(dividend, divisor));
      } else {
        reshapeResults(builder.clone(*op, copies), type.getShape());
      }
    }
  }

  void rewrite(Rows rows) {
    auto body = llvm::to_vector(llvm::make_pointer_range(kernel.front().without_terminator()));
    auto builder = ImplicitLocOpBuilder::atBlockTerminator(flat.getLoc(), &kernel.front());
    Value program = tt::GetProgramIdOp::create(builder, tt::ProgramIDDim::X);
    auto branch = scf::IfOp::create(builder, isTiled(builder, program, rows), true);
    builder.setInsertionPoint(branch.thenYield());
    buildTiled(builder, program, rows, body);
    for (Operation *op : body)
      op->moveBefore(branch.elseYield());
  }

  tt::FuncOp kernel;
  Value flat;
  int64_t size;
  ScalarGraph scalars;
  Scalar isSafe;
  SmallVector<Operation *> accesses;
};

} // namespace

void tileFlatIndices(tt::FuncOp kernel) {
  if (Value flat = findFlatIndex(kernel); flat && isElementwiseOver(kernel, flat))
    Tiler(kernel, flat).run();
}

} // namespace prong
