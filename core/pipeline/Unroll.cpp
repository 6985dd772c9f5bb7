#include "core/ir/Hints.h"
#include "core/pipeline/Steps.h"
#include "core/pipeline/TileBuilder.h"
#include "sdk/codegen/analysis/TripCount.h"

using namespace mlir;

namespace prong::pipeline {
namespace {

constexpr StringLiteral kFactor = "tt.loop_unroll_factor";
/// A factor is lowered so that the loop's body stays within this.
constexpr int64_t kMaxUnrolledOps = 20'000;

int64_t chooseFactor(scf::ForOp loop, Attribute wish) {
  auto factor = dyn_cast<IntegerAttr>(wish);
  const unsigned width = tt::getElementBitWidth(loop.getStep().getType());
  if (!factor || factor.getValue().isNegative() || width < 8)
    return 1;
  int64_t size = 0;
  loop.walk([&](Operation *) { ++size; });
  uint64_t limit = std::min(kMaxUnrolledOps / size, llvm::maxIntN(width));
  // With more copies than trips, only the remainder loop would ever run.
  limit = std::min(limit, countTrips(loop).value_or(limit));
  return static_cast<int64_t>(factor.getValue().getLimitedValue(limit));
}

/// A loop of `count` trips, each of which runs the body of `loop` `copies` times, from the value `start` on.
scf::ForOp repeatBody(TileBuilder &builder, scf::ForOp loop, Value start, Value count, int64_t copies,
                      ValueRange state) {
  const Type type = start.getType();
  auto buildBody = [&](OpBuilder &inside, Location, Value trip, ValueRange carried) {
    const OpBuilder::InsertionGuard guard(builder);
    builder.restoreInsertionPoint(inside.saveInsertionPoint());
    auto advance = [&](Value from, Value times, int64_t steps) -> Value {
      const Value stride = builder.make<arith::MulIOp>(loop.getStep(), builder.makeInteger(type, steps));
      return builder.make<arith::AddIOp>(from, times ? builder.make<arith::MulIOp>(times, stride) : stride);
    };
    const Value first = advance(start, trip, copies);
    SmallVector<Value> values(carried);
    for (int64_t copy = 0; copy < copies; ++copy) {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), advance(first, nullptr, copy));
      mapping.map(loop.getRegionIterArgs(), values);
      for (Operation &op : loop.getBody()->without_terminator())
        builder.clone(op, mapping);
      values =
          llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) { return mapping.lookupOrDefault(value); });
    }
    builder.make<scf::YieldOp>(values);
  };
  const Value zero = builder.makeInteger(type, 0);
  return builder.make<scf::ForOp>(zero, count, builder.makeInteger(type, 1), state, buildBody);
}

/// Both new loops count trips, since a bound or a step in the loop's own terms could wrap.
void unrollLoop(scf::ForOp loop, int64_t factor) {
  TileBuilder builder(loop);
  const Value lower = loop.getLowerBound(), upper = loop.getUpperBound(), step = loop.getStep();
  const Type type = step.getType();
  const Value one = builder.makeInteger(type, 1), copies = builder.makeInteger(type, factor);
  const Value runs = builder.make<arith::CmpIOp>(
      loop.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt, lower, upper);
  const Value reach = builder.make<arith::SubIOp>(builder.make<arith::SubIOp>(upper, lower), one);
  const Value ifItRuns = builder.make<arith::AddIOp>(builder.make<arith::DivUIOp>(reach, step), one);
  const Value trips = builder.make<arith::SelectOp>(runs, ifItRuns, builder.makeInteger(type, 0));
  const Value groups = builder.make<arith::DivUIOp>(trips, copies);
  const Value left = builder.make<arith::RemUIOp>(trips, copies);
  const Value done = builder.make<arith::MulIOp>(builder.make<arith::SubIOp>(trips, left), step);
  const Value resume = builder.make<arith::AddIOp>(lower, done);

  scf::ForOp main = repeatBody(builder, loop, lower, groups, factor, loop.getInitArgs());
  for (const NamedAttribute attribute : loop->getDiscardableAttrs())
    if (!tt::isHint(attribute.getName()))
      main->setDiscardableAttr(attribute.getName(), attribute.getValue());
  scf::ForOp rest = repeatBody(builder, loop, resume, left, 1, main.getResults());
  rest->setAttr(tt::kStages, builder.getI32IntegerAttr(1));
  replace(loop, rest.getResults());
}

} // namespace

LogicalResult unroll(ModuleOp module) {
  bool changed = false;
  module.walk([&](scf::ForOp loop) {
    const Attribute wish = loop->removeDiscardableAttr(kFactor);
    if (const int64_t factor = wish && tt::isIntegerType(loop.getStep().getType()) ? chooseFactor(loop, wish) : 1;
        factor > 1) {
      unrollLoop(loop, factor);
      changed = true;
    }
  });
  return changed ? canonicalize(module) : success();
}

} // namespace prong::pipeline
