// PTX's barriers, and the instructions by which a warp's lanes exchange values.

#include "plugins/sim/machine/Collectives.h"
#include "plugins/sim/machine/Console.h"
#include "plugins/sim/nvidia/PtxEmitter.h"

using namespace llvm;

namespace prong::sim::ptx {
namespace {

Value *laneOf(Emitter &e) { return e.rewriter.threadId(offsetof(ThreadIds, lane)); }

void barrier(Emitter &e) {
  e.require({"sync"});
  e.ignore({"cta", "aligned"});
  if (e.take("warp"))
    e.rewriter.callAt(e.addCollective("warp sync"), syncWarp, {e.read(0, b32)});
  else if (e.operandCount() == 1)
    e.rewriter.callAt(e.addCollective("barrier"), syncBlock);
  else
    e.rewriter.callAt(e.addCollective("barrier"), syncGroup, {e.read(0, b32), e.read(1, b32)});
}

void shuffleLanes(Emitter &e) {
  IRBuilder<> &b = e.builder;
  enum Mode : uint8_t { Up, Down, Butterfly, Index };
  e.require({"sync"});
  const unsigned mode = e.require({"up", "down", "bfly", "idx"});
  Value *lane = laneOf(e);
  Value *step = b.CreateAnd(e.read(2, b32), 31);
  // Lanes form segments, within which only the bits of `free` vary. `bound` is the last lane that may be read.
  Value *control = e.read(3, b32);
  Value *free = b.CreateAnd(b.CreateNot(b.CreateLShr(control, 8)), 31);
  Value *first = b.CreateAnd(lane, b.CreateXor(free, 31));
  Value *bound = b.CreateOr(first, b.CreateAnd(control, free));
  Value *source = mode == Up          ? b.CreateSub(lane, step)
                  : mode == Down      ? b.CreateAdd(lane, step)
                  : mode == Butterfly ? b.CreateXor(lane, step)
                                      : b.CreateOr(first, b.CreateAnd(step, free));
  Value *inRange = mode == Up ? b.CreateICmpSGE(source, bound) : b.CreateICmpSLE(source, bound);
  e.write(e.rewriter.callAt(e.addCollective("shuffle"), shuffle,
                            {e.read(4, b32), e.read(1, b32), b.CreateSelect(inRange, source, lane)}),
          inRange);
}

Value *reduceLanes(Emitter &e, const Twine &name, Value *lanes, Value *value, Reduction kind) {
  Value *total =
      e.rewriter.callAt(e.addCollective(name), reduce, {lanes, value, e.builder.getInt32(to_underlying(kind))});
  return e.builder.CreateTrunc(total, e.builder.getInt32Ty());
}

void vote(Emitter &e) {
  IRBuilder<> &b = e.builder;
  enum Mode : uint8_t { Ballot, Any, All, Uniform };
  e.require({"sync"});
  const unsigned mode = e.require({"ballot", "any", "all", "uni"});
  Value *own = b.CreateZExt(e.read(1, pred), b.getInt32Ty());
  if (mode == Uniform) // Bit 0 says that a lane is false, and bit 1 that one is true.
    own = b.CreateShl(b.getInt32(1), own);
  if (mode == Ballot)
    own = b.CreateShl(own, laneOf(e));
  Value *total = reduceLanes(e, "vote", e.read(2, b32), own, mode == All ? Reduction::And : Reduction::Or);
  e.write(mode == Ballot ? total : b.CreateICmpNE(total, b.getInt32(mode == Uniform ? 3 : 0)));
}

void reduction(Emitter &e) {
  using enum Reduction;
  e.require({"sync"});
  if (e.type().isFloat())
    e.unsupported("floating point");
  const bool isSigned = e.type().isSigned();
  const std::array kinds{Add, isSigned ? MinSigned : MinUnsigned, isSigned ? MaxSigned : MaxUnsigned, And, Or, Xor};
  Value *value = e.builder.CreateIntCast(e.read(1, b32), e.builder.getInt64Ty(), isSigned);
  e.write(reduceLanes(e, "warp reduction", e.read(2, b32), value,
                      kinds[e.require({"add", "min", "max", "and", "or", "xor"})]));
}

void matchLanes(Emitter &e) {
  e.require({"sync"});
  e.require({"any"});
  e.write(e.rewriter.callAt(e.addCollective("match"), match, {e.read(2, b32), e.read(1, Type::ofBits(e.type().bits))}));
}

void elect(Emitter &e) {
  e.require({"sync"});
  Value *lane = laneOf(e);
  Value *leader = reduceLanes(e, "election", e.read(1, b32), lane, Reduction::MinUnsigned);
  e.write(leader, e.builder.CreateICmpEQ(leader, lane));
}

void stop(Emitter &e) { e.rewriter.callAt(e.rewriter.addSite("a trap"), trap, {e.active()}); }

constexpr auto rules = std::to_array<Rule>({
    {"bar barrier", barrier},
    {"shfl", shuffleLanes},
    {"vote", vote},
    {"redux", reduction},
    {"match", matchLanes},
    {"elect", elect},
    {"trap brkpt", stop},
});

} // namespace

ArrayRef<Rule> warpRules() { return rules; }

} // namespace prong::sim::ptx
