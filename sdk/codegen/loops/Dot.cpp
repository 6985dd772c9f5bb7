// tt.dot as a register-blocked micro-kernel.
//
// The right factor is computed once into *panels*: a few registers wide and as deep as the product, each contiguous.
// A block of the sum, one panel wide and as many rows high as there are registers for, then stays in registers while
// the panel streams by and the elements of the left factor are broadcast. Narrow factors are handled as 32-bit
// *words* of two or four steps, where the machine can multiply such groups and add the products at once.
//
// The left factor is read where it is, unless it is transposed or has to be made unsigned.
//
// The instruction for pairs of bf16 takes denormals for zero. So it never sees the addend, and where the factors are
// small enough for that to matter, the pairs are multiplied in f32.

#include "sdk/codegen/loops/Evaluator.h"
#include "sdk/codegen/loops/Folding.h"
#include "sdk/codegen/loops/Shuffles.h"
#include "sdk/codegen/loops/Stages.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace mlir;

namespace prong::loops {
namespace {

constexpr int64_t kLinesAtOnce = 6;
constexpr uint32_t kByteSigns = 0x80808080;

class DotEmitter {
public:
  DotEmitter(Tiles &tiles, tt::DotOp op)
      : tiles(tiles), builder(tiles.builder), op(op), element(tiles.emitter.elementType(op.getType())),
        prefetches(tiles.prefetcher.take(op, tiles.now, /*isBusy=*/true)), shape(shapeOf(op)), rows(shape.end()[-2]),
        columns(shape.back()),
        group(tt::getElementBitWidth(op.getType()) / tt::getElementBitWidth(op.getA().getType())),
        depth(shapeOf(op.getA()).back() / group), native(tiles.nativeLanes(element->getScalarSizeInBits())),
        word(group == 1 ? element : builder.getInt32Ty()),
        isLeftUnsigned(group == 4 && tiles.machine.byteDotHasUnsignedLeft) {
    int64_t registers = tiles.machine.vectorRegisters;
    width = std::gcd(columns, std::min(native * (registers >= 32 ? 4 : 2), kMaxLanes));
    // A row of the panel and one broadcast need registers too, and without a fused multiply-add so does a product.
    int64_t perRow = llvm::divideCeil(width, native),
            spare = perRow + (element->isFloatingPointTy() || group == 4 ? 1 : 2);
    blocks = llvm::divideCeil(rows, std::clamp<int64_t>((registers - spare) / perRow, 1, 12));
  }

  void emit() {
    // The extra row keeps the panels from sharing cache sets, and holds the excess of an unsigned left factor.
    panels = tiles.allocateTemporary(word, {columns / width, depth + 1, width});
    if (isTransposedByDots(op.getA()))
      packedLeft = tiles.allocateTemporary(word, {depth, rows + native});
    else if (isLeftUnsigned)
      packedLeft = tiles.allocateTemporary(word, {rows, depth});
    Inputs inputs = tiles.inputsOf(op.getC());
    for (auto [factor, inStep] : tiles.inputsOf({op.getA(), op.getB()}).inStep)
      inputs.inStep[factor] = false;
    Home home = tiles.allocateOver(op, inputs);
    result = home.view;

    Nest::byElement(shape.drop_back(2)).emit(builder, [&](const Position &matrix) {
      batch = matrix;
      isTransposedByDots(op.getB()) ? packTransposedRight() : packRight();
      if (packedLeft)
        packLeft();
      if (isLeftUnsigned)
        sumExcess();
      // Blocks of two neighbouring heights cover the rows, so that none is left with too few to keep the machine busy.
      int64_t height = rows / blocks, taller = rows % blocks;
      emitEither(
          builder, hasBfloatPairs() ? mayMeetDenormals() : builder.getFalse(), [&] { emitInF32(); },
          [&] {
            emitBlocks(0, taller, 0, height + 1);
            emitBlocks(taller, blocks - taller, taller * (height + 1), height);
          });
    });
    tiles.bind(op, home);
  }

private:
  static Coordinate counted(llvm::Value *counter, int64_t count, int64_t step, int64_t first = 0) {
    Coordinate result = Coordinate::constant(first, 1);
    result.advance(counter, count, step);
    return result;
  }

  /// A run of `lanes` elements of the current matrix: along a row, or else down a column.
  Position at(Coordinate row, Coordinate column, int64_t lanes, bool isDown = false) const {
    Position position = batch;
    position.axes.append({std::move(row), std::move(column)});
    Shape box(position.axes.size(), 1);
    box.end()[isDown ? -2 : -1] = lanes;
    return position.spread(box);
  }

  Coordinate panelColumn(llvm::Value *panel) const { return counted(panel, columns / width, width); }

  Coordinate depthOf(const Coordinate &step, int64_t member) const {
    Coordinate result = Coordinate::constant(member, 1);
    result.add(step, group);
    return result;
  }

  Position inPanels(llvm::Value *panel, const Coordinate &step, const Coordinate &column, int64_t lanes) const {
    return Position{{counted(panel, columns / width, 1), step, column}}.spread({1, 1, lanes});
  }
  Position inPanels(llvm::Value *panel, const Coordinate &step) const {
    return inPanels(panel, step, Coordinate::constant(0, 1), width);
  }

  Position inPackedLeft(const Coordinate &row, const Coordinate &step, int64_t lanes) const {
    return (isTransposedByDots(op->getOperand(0)) ? Position{{step, row}} : Position{{row, step}}).spread({1, lanes});
  }

  void repeat(int64_t count, function_ref<void(llvm::Value *)> body) {
    emitCountedLoop(builder, count, {}, [&](llvm::Value *index, auto) {
      body(index);
      return Values();
    });
  }

  /// The words of a factor for `lanes` steps, at one row of the left or one column of the right.
  llvm::Value *wordsAlongDepth(bool isLeft, const Coordinate &index, const Coordinate &step, int64_t lanes) {
    Position position = isLeft ? at(index, depthOf(step, 0), lanes * group)
                               : at(depthOf(step, 0), index, lanes * group, /*isDown=*/true);
    return builder.CreateBitCast(Evaluator(tiles).getWide(isLeft ? op.getA() : op.getB(), position).front(),
                                 withLanes(word, lanes));
  }

  /// The words of a factor for one step, at `lanes` rows of the left or columns of the right.
  llvm::Value *wordsOfStep(bool isLeft, const Coordinate &index, const Coordinate &step, int64_t lanes) {
    Evaluator evaluator(tiles);
    Values parts;
    for (int64_t member : llvm::seq(group))
      parts.append(isLeft ? evaluator.getWide(op.getA(), at(index, depthOf(step, member), lanes, /*isDown=*/true))
                          : evaluator.getWide(op.getB(), at(depthOf(step, member), index, lanes)));
    llvm::Value *words = pickLanes(builder, concatenate(builder, parts), llvm::createInterleaveMask(lanes, group));
    return builder.CreateBitCast(words, withLanes(word, lanes));
  }

  void packRight() {
    repeat(depth, [&](llvm::Value *row) {
      Coordinate step = counted(row, depth, 1);
      repeat(columns / width, [&](llvm::Value *panel) {
        panels.write(builder, inPanels(panel, step), wordsOfStep(/*isLeft=*/false, panelColumn(panel), step, width));
      });
    });
  }

  /// The factor's columns are contiguous, so it is transposed in squares of words.
  void packTransposedRight() {
    int64_t side = std::gcd(std::gcd(width, depth), std::min(native, kMaxLanes / group));
    repeat(columns / width, [&](llvm::Value *panel) {
      repeat(width / side, [&](llvm::Value *across) {
        repeat(depth / side, [&](llvm::Value *down) {
          Values square;
          for (int64_t offset : llvm::seq(side)) {
            Coordinate column = panelColumn(panel);
            column.add(counted(across, width / side, side, offset), 1);
            square.push_back(wordsAlongDepth(/*isLeft=*/false, column, counted(down, depth / side, side), side));
          }
          square = transposeSquare(builder, square);
          for (auto [offset, words] : llvm::enumerate(square))
            panels.write(
                builder,
                inPanels(panel, counted(down, depth / side, side, offset), counted(across, width / side, side), side),
                words);
        });
      });
    });
  }

  void packLeft() {
    bool isTransposed = isTransposedByDots(op.getA());
    auto [outer, inner] = isTransposed ? std::pair(depth, rows) : std::pair(rows, depth);
    int64_t lanes = std::gcd(inner, std::min(2 * native, kMaxLanes / group));
    repeat(outer, [&](llvm::Value *line) {
      repeat(inner / lanes, [&](llvm::Value *part) {
        Coordinate row = counted(line, outer, 1), step = counted(part, inner / lanes, lanes);
        if (isTransposed)
          std::swap(row, step);
        llvm::Value *words = isTransposed ? wordsOfStep(/*isLeft=*/true, row, step, lanes)
                                          : wordsAlongDepth(/*isLeft=*/true, row, step, lanes);
        packedLeft->write(builder, inPackedLeft(row, step, lanes),
                          isLeftUnsigned ? builder.CreateXor(words, kByteSigns) : words);
      });
    });
  }

  /// Making the left factor unsigned adds 128 to each element, and so the same amount to all the sums of a column.
  void sumExcess() {
    llvm::Type *type = withLanes(word, width);
    repeat(columns / width, [&](llvm::Value *panel) {
      Values excess =
          emitCountedLoop(builder, depth, llvm::Constant::getNullValue(type), [&](llvm::Value *step, auto sum) {
            llvm::Value *right = panels.read(builder, inPanels(panel, counted(step, depth, 1)));
            return Values{multiplyAdd(llvm::ConstantInt::get(type, kByteSigns), right, sum.front())};
          });
      panels.write(builder, inPanels(panel, Coordinate::constant(depth, 1)), excess.front());
    });
  }

  bool hasBfloatPairs() const { return group == 2 && element->isFloatTy(); }

  /// The least biased exponent, or one less, among the nonzero bf16 of `outer` by `inner` vectors of words.
  llvm::Value *leastExponent(int64_t outer, int64_t inner, int64_t lanes,
                             function_ref<llvm::Value *(llvm::Value *, llvm::Value *)> wordsAt) {
    llvm::Type *type = withLanes(builder.getInt16Ty(), 2 * lanes);
    llvm::Value *ones = llvm::Constant::getAllOnesValue(type);
    Values least = emitCountedLoop(builder, outer, ones, [&](llvm::Value *line, auto sofar) {
      return emitCountedLoop(builder, inner, sofar, [&](llvm::Value *part, auto carried) {
        // The shift drops the sign, and a zero then wraps round to the top.
        llvm::Value *size = builder.CreateShl(builder.CreateBitCast(wordsAt(line, part), type), 1);
        return Values{builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, carried[0], builder.CreateAdd(size, ones))};
      });
    });
    return builder.CreateLShr(builder.CreateIntMinReduce(least.front()), 8);
  }

  /// Whether a factor, a product or a sum of products may be denormal.
  llvm::Value *mayMeetDenormals() {
    bool isDown = packedLeft.has_value();
    auto [outer, inner] = isDown ? std::pair(depth, rows) : std::pair(rows, depth);
    int64_t lanes = std::gcd(inner, kMaxLanes / group);
    llvm::Value *left = leastExponent(outer, inner / lanes, lanes, [&](llvm::Value *line, llvm::Value *part) {
      Coordinate across = counted(line, outer, 1), along = counted(part, inner / lanes, lanes);
      return isDown ? leftWords(along, across, lanes) : leftWords(across, along, lanes);
    });
    llvm::Value *right = leastExponent(columns / width, depth, width, [&](llvm::Value *panel, llvm::Value *step) {
      return panels.read(builder, inPanels(panel, counted(step, depth, 1)));
    });
    // Every sum is a multiple of the product of the factors' last places, which must be 2^-126 or more.
    constexpr int kBias = 127, kFractionBits = 7, kLeastSum = 2 * (kBias + kFractionBits) - 126;
    return builder.CreateOr({builder.CreateIsNull(left), builder.CreateIsNull(right),
                             builder.CreateICmpULT(builder.CreateAdd(left, right), builder.getInt16(kLeastSum))});
  }

  /// The product of bf16 pairs without the machine's instruction, in less code and at a third of its speed.
  void emitInF32() {
    int64_t height = std::gcd<int64_t>(rows, 2);
    repeat(rows / height, [&](llvm::Value *block) {
      repeat(columns / width, [&](llvm::Value *panel) {
        auto rowAt = [&](int64_t offset) { return counted(block, rows / height, height, offset); };
        Values sums;
        for (int64_t offset : llvm::seq(height))
          sums.append(Evaluator(tiles).getWide(op.getC(), at(rowAt(offset), panelColumn(panel), width)));
        sums = emitCountedLoop(builder, depth, sums, [&](llvm::Value *trip, ArrayRef<llvm::Value *> carried) {
          Coordinate step = counted(trip, depth, 1);
          llvm::Value *right = panels.read(builder, inPanels(panel, step));
          Values next(carried);
          for (auto [offset, sum] : llvm::enumerate(next))
            for (bool isHigh : {false, true})
              sum = multiplyAddFloats(halfOf(widen(builder, leftWords(rowAt(offset), step, 1), width), isHigh),
                                      halfOf(right, isHigh), sum);
          return next;
        });
        for (auto [offset, sum] : llvm::enumerate(sums))
          result.write(builder, at(rowAt(offset), panelColumn(panel), width), sum);
      });
    });
  }

  /// One bf16 of each word, as an f32.
  llvm::Value *halfOf(llvm::Value *words, bool isHigh) {
    return builder.CreateBitCast(isHigh ? builder.CreateAnd(words, 0xffff0000) : builder.CreateShl(words, 16),
                                 withLanes(element, width));
  }

  /// `high * count + low`
  llvm::Value *joinCounters(llvm::Value *high, int64_t count, llvm::Value *low) {
    return builder.CreateNSWAdd(builder.CreateNSWMul(high, builder.getInt64(count)), low);
  }

  void emitBlocks(int64_t firstBlock, int64_t count, int64_t firstRow, int64_t height) {
    repeat(count, [&](llvm::Value *block) {
      SmallVector<Coordinate> blockRows;
      for (int64_t row : llvm::seq(firstRow, firstRow + height))
        blockRows.push_back(Coordinate::variable(joinCounters(block, height, builder.getInt64(row)), rows, 1));
      llvm::Value *down = builder.CreateNSWAdd(block, builder.getInt64(firstBlock));
      repeat(columns / width,
             [&](llvm::Value *panel) { emitBlock(blockRows, panel, joinCounters(down, columns / width, panel)); });
    });
  }

  /// `number` counts the blocks of the matrix.
  void emitBlock(ArrayRef<Coordinate> blockRows, llvm::Value *panel, llvm::Value *number) {
    Evaluator evaluator(tiles);
    auto addendAt = [&](const Coordinate &row) {
      return evaluator.getWide(op.getC(), at(row, panelColumn(panel), width)).front();
    };
    Values sums;
    for (const Coordinate &row : blockRows)
      sums.push_back(hasBfloatPairs() ? llvm::Constant::getNullValue(withLanes(element, width)) : addendAt(row));

    if (isLeftUnsigned) {
      llvm::Value *excess = panels.read(builder, inPanels(panel, Coordinate::constant(depth, 1)));
      for (llvm::Value *&sum : sums)
        sum = builder.CreateSub(sum, excess);
    }

    // Where the blocks are few, the depth is cut into parts, so that the prefetches come a few at a time.
    int64_t unroll = std::gcd<int64_t>(depth, 2), total = blocks * (columns / width);
    int64_t parts = llvm::PowerOf2Ceil(prefetches.countLines() / (total * kLinesAtOnce) + 1);
    parts = std::gcd(parts, depth % 8 == 0 ? depth / 8 : 1);
    int64_t trips = depth / unroll / parts;
    sums = emitCountedLoop(builder, parts, sums, [&](llvm::Value *part, ArrayRef<llvm::Value *> sofar) {
      prefetches.emit(joinCounters(number, parts, part), total * parts);
      return emitCountedLoop(builder, trips, sofar, [&](llvm::Value *trip, ArrayRef<llvm::Value *> carried) {
        Values next(carried);
        for (int64_t offset : llvm::seq(unroll)) {
          Coordinate step = Coordinate::constant(offset, 1);
          step.advance(part, parts, trips * unroll);
          step.advance(trip, trips, unroll);
          emitStep(blockRows, panel, step, next);
        }
        return next;
      });
    });
    for (auto [row, sum] : llvm::zip_equal(blockRows, sums))
      result.write(builder, at(row, panelColumn(panel), width),
                   hasBfloatPairs() ? builder.CreateFAdd(addendAt(row), sum) : sum);
  }

  /// `lanes` words of the left factor, in the direction in which they lie.
  llvm::Value *leftWords(const Coordinate &row, const Coordinate &step, int64_t lanes) {
    return packedLeft ? packedLeft->read(builder, inPackedLeft(row, step, lanes))
                      : wordsAlongDepth(/*isLeft=*/true, row, step, lanes);
  }

  void emitStep(ArrayRef<Coordinate> blockRows, llvm::Value *panel, const Coordinate &step, Values &sums) {
    llvm::Value *right = panels.read(builder, inPanels(panel, step));
    for (auto [row, sum] : llvm::zip_equal(blockRows, sums))
      sum = multiplyAdd(widen(builder, leftWords(row, step, 1), width), right, sum);
  }

  /// Calls one of the machine's dot intrinsics, for one register at a time.
  llvm::Value *callByRegister(llvm::Intrinsic::ID id, ArrayRef<llvm::Value *> operands) {
    llvm::Type *whole = withLanes(element, native);
    llvm::Type *factor = withLanes(group == 4 ? builder.getInt8Ty() : builder.getBFloatTy(), native * group);
    Values parts;
    for (int first = 0; first < width; first += native) {
      LaneList lanes(llvm::map_range(llvm::seq<int>(native), [&](int lane) { return first + lane % width; }));
      Values arguments;
      for (llvm::Value *operand : operands)
        arguments.push_back(builder.CreateBitCast(widen(builder, pickLanes(builder, operand, lanes), native),
                                                  arguments.empty() ? whole : factor));
      parts.push_back(builder.CreateIntrinsic(whole, id, arguments));
    }
    return pickLanes(builder, concatenate(builder, parts), laneRange(0, width));
  }

  llvm::Value *multiplyAdd(llvm::Value *a, llvm::Value *b, llvm::Value *sum) {
    if (group == 4 || hasBfloatPairs())
      return callByRegister(group == 4 ? tiles.machine.byteDot : tiles.machine.bfloatDot, {sum, a, b});
    if (group == 2) {
      auto unpack = [&](llvm::Value *words) {
        return builder.CreateSExt(builder.CreateBitCast(words, withLanes(builder.getInt16Ty(), 2 * width)),
                                  withLanes(element, 2 * width));
      };
      llvm::Value *left = unpack(a), *products = builder.CreateMul(left, unpack(b));
      llvm::Value *even = pickLanes(builder, products, llvm::createStrideMask(0, 2, width));
      return builder.CreateAdd(
          builder.CreateAdd(even, pickLanes(builder, products, llvm::createStrideMask(1, 2, width))), sum);
    }
    return element->isIntegerTy() ? builder.CreateAdd(builder.CreateMul(a, b), sum) : multiplyAddFloats(a, b, sum);
  }

  llvm::Value *multiplyAddFloats(llvm::Value *a, llvm::Value *b, llvm::Value *sum) {
    llvm::FastMathFlags mayFuse;
    mayFuse.setAllowContract();
    return builder.CreateFAddFMF(builder.CreateFMulFMF(a, b, mayFuse), sum, mayFuse);
  }

  Tiles &tiles;
  llvm::IRBuilderBase &builder;
  tt::DotOp op;
  llvm::Type *element;
  Prefetches prefetches;
  ArrayRef<int64_t> shape;
  int64_t rows, columns;
  /// The elements of a factor that one step takes, and the number of steps.
  int64_t group, depth;
  /// The lanes of a register of sums.
  int64_t native;
  /// What a factor has for one step.
  llvm::Type *word;
  bool isLeftUnsigned;
  /// The columns of a block, and how many blocks cover the rows.
  int64_t width, blocks;
  View panels, result;
  std::optional<View> packedLeft;
  Position batch;
};

} // namespace

void lowerDot(Tiles &tiles, tt::DotOp op) { DotEmitter(tiles, op).emit(); }

} // namespace prong::loops
