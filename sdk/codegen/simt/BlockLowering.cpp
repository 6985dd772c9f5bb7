#include "sdk/codegen/simt/BlockLowering.h"

#include "core/ir/Encoding.h"
#include "sdk/codegen/layout/Views.h"
#include "sdk/codegen/simt/Accesses.h"
#include "sdk/codegen/simt/AtomicAccesses.h"
#include "sdk/codegen/simt/Debugging.h"
#include "sdk/codegen/simt/Elementwise.h"
#include "sdk/codegen/simt/Exchange.h"
#include "sdk/codegen/simt/FmaDot.h"
#include "sdk/codegen/simt/Reduction.h"
#include "sdk/codegen/simt/Scan.h"
#include "sdk/codegen/simt/Stashes.h"
#include "sdk/codegen/simt/Tables.h"
#include "sdk/codegen/simt/matrix/LoopPipeline.h"
#include "sdk/codegen/simt/matrix/ProgramLoop.h"

using namespace mlir;

namespace prong {
namespace {

FailureOr<Values> joined(Values front, const FailureOr<Values> &back) {
  if (failed(back))
    return failure();
  front.append(*back);
  return front;
}

class BlockLowering {
public:
  explicit BlockLowering(Program &program) : program(program), builder(program.builder), dots(program) {}

  /// Binds the block's arguments to `arguments`, and gives the registers of its terminator's operands.
  FailureOr<Values> lowerBlock(Block &block, ArrayRef<llvm::Value *> arguments, LoopFeed *feed = nullptr) {
    program.bindAll(block.getArguments(), arguments);
    if (failed(lowerOps(block, feed)))
      return failure();
    return program.registersOfAll(block.getTerminator()->getOperands());
  }

  LogicalResult lowerOps(Block &block, LoopFeed *feed = nullptr) {
    for (Operation &op : block.without_terminator()) {
      if (isServedElsewhere(&op))
        continue;
      program.setLocation(&op);
      dots.before(&op);
      if (failed(lowerOp(&op)) || (feed && failed(feed->after(&op))))
        return failure();
      dots.after(&op);
    }
    return success();
  }

  LogicalResult lowerKernel(Block &body) {
    if (!program.plan.persistence)
      return lowerOps(body);
    return programs.emplace(program, dots, lowerEarly).emit([&] { return lowerOps(body); });
  }

private:
  LogicalResult bindResults(Operation *op, const FailureOr<Values> &registers) {
    if (succeeded(registers))
      program.bindAll(op->getResults(), *registers);
    return registers;
  }

  /// Whether the dots or a pipeline have done, or will do, all that is needed of `op`.
  bool isServedElsewhere(Operation *op) const {
    auto prefetch = program.plan.prefetches.find(op->getParentOp());
    if (prefetch != program.plan.prefetches.end() &&
        llvm::any_of(prefetch->second.loads, [&](const PrefetchedLoad &load) {
          return llvm::is_contained(load.inRegisters, op) || load.op == op;
        }))
      return true;
    return isRearrangement(op) && program.plan.factors.isOnlyViewed(op->getResult(0));
  }

  llvm::Value *scalar(Value value) { return program.registersOf(value).front(); }

  LogicalResult lowerOp(Operation *op) {
    if (ScalarEmitter::isElementwise(op))
      return lowerElementwise(program, op);
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case([&](scf::ForOp op) { return lowerFor(op); })
        .Case<scf::WhileOp, scf::IfOp>([&](auto op) { return bindResults(op, lowerControlFlow(op)); })
        .Case([&](tt::ReduceOp op) { return lowerReduce(program, op); })
        .Case([&](tt::ScanOp op) { return lowerScan(program, op); })
        .Case([&](tt::ElementwiseInlineAsmOp op) { return lowerInlineAssembly(program, op); })
        .Default([&](Operation *op) -> LogicalResult {
          if (lowerInfallible(op))
            return success();
          return op->emitError() << "'" << op->getName() << "' cannot be lowered for a GPU";
        });
  }

  /// Returns whether `op` is one of those that always work.
  bool lowerInfallible(Operation *op) {
    bool known = true;
    TypeSwitch<Operation *>(op)
        .Case([&](tt::GetProgramIdOp op) { program.bind(op, {program.programId(op.getAxisAsInt())}); })
        .Case([&](tt::GetNumProgramsOp op) { program.bind(op, {program.gridSize(op.getAxisAsInt())}); })
        .Case([&](arith::ConstantOp op) { lowerDenseConstant(program, op); })
        .Case([&](tt::MakeRangeOp op) { lowerRange(op); })
        .Case(
            [&](tt::SplatOp op) { program.bind(op, Values(program.layoutOf(op).numRegisters(), scalar(op.getSrc()))); })
        .Case<tt::UnsplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::ReshapeOp, tt::TransOp, tt::SplitOp,
              ttg::ConvertLayoutOp>([&](Operation *op) { lowerView(op); })
        .Case([&](tt::JoinOp op) {
          LinearLayout joined = *layoutOfResult(op, program.layoutOf(op.getLhs()));
          program.bind(op,
                       exchange(program, {program.registersOfAll(op->getOperands()), joined}, program.layoutOf(op)));
        })
        .Case([&](tt::CatOp op) { lowerCat(op); })
        .Case([&](tt::LoadOp op) { lowerLoad(program, op); })
        .Case([&](tt::StoreOp op) { lowerStore(program, op); })
        .Case<tt::AtomicRMWOp, tt::AtomicCASOp, tt::AtomicLoadOp, tt::AtomicStoreOp>(
            [&](auto op) { lowerAtomic(program, op); })
        .Case([&](tt::DotOp op) { program.plan.matrices.contains(op) ? dots.lower(op) : lowerFmaDot(program, op); })
        .Case([&](tt::GatherOp op) { lowerGather(program, op); })
        .Case([&](tt::HistogramOp op) { lowerHistogram(program, op); })
        .Case([&](tt::BarrierOp) { program.barriers.synchronize(); })
        .Case([&](tt::PrintOp op) { lowerPrint(program, op); })
        .Case([&](tt::AssertOp op) { emitAssertion(program, op, program.registersOf(op.getCondition())); })
        .Case([&](ttg::PutOp op) { lowerPut(program, op); })
        .Case([&](ttg::GetOp op) { lowerGet(program, op); })
        .Case<tt::AssumeOp, ttg::StashOp>([](auto) {})
        .Default([&](Operation *) { known = false; });
    return known;
  }

  void lowerRange(tt::MakeRangeOp op) {
    Values elements = program.indices(program.layoutOf(op));
    if (op.getStart() != 0)
      for (llvm::Value *&element : elements)
        element = builder.CreateAdd(element, builder.getInt32(op.getStart()));
    program.bind(op, elements);
  }

  /// The distinct registers of one operand and then of the other, each in the order of its encoding.
  void lowerCat(tt::CatOp op) {
    Values both;
    for (TypedValue<RankedTensorType> half : {op.getLhs(), op.getRhs()})
      both.append(
          rename(program.registersOf(half), program.layoutOf(half), getLayout(half.getType())->withoutRepeats()));
    program.bind(op, rename(both, getLayout(op.getType())->withoutRepeats(), program.layoutOf(op)));
  }

  void lowerView(Operation *op) {
    LinearLayout sources = layoutOfSources(op, program.layoutOf(op->getResult(0)));
    program.bindAll(op->getResults(), exchange(program, program.tileOf(op->getOperand(0)), sources));
  }

  FailureOr<Values> lowerControlFlow(scf::IfOp op) {
    Barriers::State start = program.barriers.save(), afterThen;
    auto thenBranch = [&] { return lowerBlock(*op.thenBlock(), {}); };
    auto elseBranch = [&]() -> FailureOr<Values> {
      afterThen = program.barriers.save();
      program.barriers.restore(start);
      return op.elseBlock() ? lowerBlock(*op.elseBlock(), {}) : Values();
    };
    FailureOr<Values> results = emitIf(builder, scalar(op.getCondition()), thenBranch, elseBranch);
    program.barriers.merge(afterThen);
    return results;
  }

  FailureOr<Values> lowerIteration(scf::ForOp op, llvm::Value *index, ArrayRef<llvm::Value *> carried,
                                   LoopFeed *feed = nullptr) {
    Values arguments{index};
    llvm::append_range(arguments, carried);
    return lowerBlock(*op.getBody(), arguments, feed);
  }

  LogicalResult lowerFed(scf::ForOp op, LoopFeed &feed) {
    FailureOr<Values> state = feed.start();
    if (failed(state))
      return failure();
    auto iterate = [&](llvm::Value *index, ArrayRef<llvm::Value *> carried) -> FailureOr<Values> {
      if (failed(feed.beginIteration(carried.take_back(state->size()))))
        return failure();
      FailureOr<Values> next = lowerIteration(op, index, carried.drop_back(state->size()), &feed);
      return failed(next) ? next : joined(*next, feed.endIteration());
    };
    FailureOr<Values> last = program.emitLoop(program.rangeOf(op), *joined(feed.initialValues(), state), iterate);
    if (failed(bindResults(op, last)))
      return failure();
    feed.finish(ArrayRef(*last).take_back(state->size()));
    return success();
  }

  LogicalResult lowerFor(scf::ForOp op) {
    auto iterate = [&](llvm::Value *index, ArrayRef<llvm::Value *> carried) {
      return lowerIteration(op, index, carried);
    };
    if (!program.plan.prefetches.contains(op))
      return bindResults(op, program.emitLoop(program.rangeOf(op), program.registersOfAll(op.getInitArgs()), iterate));
    if (programs)
      return lowerFed(op, *programs);
    LoopPipeline pipeline(program, dots, op, lowerEarly);
    return lowerFed(op, pipeline);
  }

  FailureOr<Values> lowerControlFlow(scf::WhileOp op) {
    Barriers::Loop loop(program.barriers);
    Barriers::State atExit;
    auto before = [&](ArrayRef<llvm::Value *> carried) {
      FailureOr<Values> forwarded = lowerBlock(*op.getBeforeBody(), carried);
      atExit = program.barriers.save();
      return forwarded;
    };
    auto after = [&](ArrayRef<llvm::Value *> forwarded) {
      FailureOr<Values> next = lowerBlock(*op.getAfterBody(), forwarded);
      loop.repeat();
      return next;
    };
    FailureOr<Values> results = emitWhile(builder, program.registersOfAll(op.getInits()), before, after);
    if (succeeded(results)) {
      program.barriers.merge(atExit);
      loop.leave();
    }
    return results;
  }

  Program &program;
  llvm::IRBuilderBase &builder;
  MatrixDots dots;
  std::optional<ProgramLoop> programs;
  std::function<LogicalResult(Operation *)> lowerEarly = [this](Operation *op) {
    program.setLocation(op);
    return lowerOp(op);
  };
};

} // namespace

LogicalResult lowerKernelBody(Program &program, Block &body) {
  placeStashes(program, body);
  return BlockLowering(program).lowerKernel(body);
}

} // namespace prong
