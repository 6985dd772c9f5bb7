#include "sdk/codegen/loops/LowerToLoops.h"

#include "sdk/codegen/analysis/MemoryEffects.h"
#include "sdk/codegen/loops/AtomicUpdates.h"
#include "sdk/codegen/loops/Evaluator.h"
#include "sdk/codegen/loops/Rewrites.h"
#include "sdk/codegen/loops/Shuffles.h"
#include "sdk/codegen/loops/Stages.h"
#include "sdk/codegen/scalar/LineTable.h"
#include "sdk/codegen/scalar/Printing.h"

#include "llvm/IR/MDBuilder.h"

using namespace mlir;

namespace prong::loops {
namespace {

enum Parameter : uint8_t { Arguments, Grid, First, End, ScratchBase, Failure };

llvm::Function *createEntry(llvm::Module &module, StringRef kernelName) {
  llvm::LLVMContext &context = module.getContext();
  llvm::Type *pointer = llvm::PointerType::getUnqual(context), *count = llvm::Type::getInt64Ty(context);
  auto *type = llvm::FunctionType::get(pointer, {pointer, pointer, count, count, pointer, pointer}, false);
  auto *entry = llvm::Function::Create(type, llvm::Function::ExternalLinkage, kernelName + ".entry", module);
  entry->setDoesNotThrow();
  entry->addParamAttr(ScratchBase, llvm::Attribute::NoAlias);
  entry->addParamAttr(ScratchBase, llvm::Attribute::getWithAlignment(context, llvm::Align(kScratchAlignment)));
  return entry;
}

/// Walks a kernel's ops in order, and emits the stage of each that has one.
class KernelEmitter {
public:
  KernelEmitter(Tiles &tiles, const AccessFactsMap &facts, LineTable *lines)
      : tiles(tiles), builder(tiles.builder), facts(facts), lines(lines) {
    tiles.lowerScalarOp = [this](Operation *op) { lower(op); };
  }

  void emit(tt::FuncOp kernel, llvm::Function &entry) {
    for (BlockArgument argument : kernel.getArguments()) {
      llvm::Value *slot =
          builder.CreateConstGEP1_64(builder.getInt64Ty(), entry.getArg(Arguments), argument.getArgNumber());
      llvm::Value *stored = builder.CreateLoad(tiles.emitter.storageType(argument.getType()), slot);
      tiles.bind(argument, tiles.emitter.fromStorage(stored, argument.getType()));
    }
    Values firstIds;
    llvm::Value *rest = entry.getArg(First), *programCount = builder.getInt64(1);
    for (unsigned axis : {0, 1, 2}) {
      llvm::Type *type = builder.getInt32Ty();
      grid.push_back(builder.CreateLoad(type, builder.CreateConstGEP1_64(type, entry.getArg(Grid), axis)));
      llvm::Value *size = builder.CreateZExt(grid.back(), rest->getType());
      firstIds.push_back(builder.CreateTrunc(builder.CreateURem(rest, size), type));
      rest = builder.CreateUDiv(rest, size);
      programCount = builder.CreateMul(programCount, size);
    }

    if (!effectsOf(kernel.getBody()).orders && tiles.machine.streamingBytes)
      tiles.streamingPrograms = programCount;
    updates.emplace(tiles, facts, kernel, builder.CreateSub(entry.getArg(End), entry.getArg(First)));
    mayBeAbandoned = effectsOf(kernel.getBody()).reports;

    LoopRange programs{entry.getArg(First), entry.getArg(End), builder.getInt64(1), true};
    std::ignore = emitFor(builder, programs, firstIds, [&](llvm::Value *, ArrayRef<llvm::Value *> ids) {
      programIds.assign(ids);
      lowerBody(kernel.getBody().front());
      return nextProgramIds();
    });
    updates->flush();
    // Streaming stores are not ordered by the release that tells the caller of the end.
    if (tiles.streamingPrograms)
      builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    builder.CreateRet(llvm::ConstantPointerNull::get(builder.getPtrTy()));
  }

  bool locksRegions() const { return updates && updates->locksRegions(); }

private:
  Values nextProgramIds() {
    Values next;
    llvm::Value *carry = builder.getTrue();
    for (auto [id, size] : llvm::zip_equal(programIds, grid)) {
      llvm::Value *sum = builder.CreateAdd(id, builder.CreateZExt(carry, id->getType()));
      carry = builder.CreateICmpEQ(sum, size);
      next.push_back(builder.CreateSelect(carry, builder.getInt32(0), sum));
    }
    return next;
  }

  void lowerBody(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (tiles.hasFailed)
        return;
      tiles.enter(&op);
      if (lines)
        builder.SetCurrentDebugLocation(lines->get(op.getLoc()));
      lower(&op);
    }
  }

  void lower(Operation *op) {
    if (tiles.schedule.isFusible(op)) {
      for (Value tile : op->getResults())
        if (tiles.schedule.hasOwnStage(tile))
          tiles.keep(tile);
      return;
    }
    auto body = [&](Block &block) { lowerBody(block); };
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](tt::GetProgramIdOp id) { tiles.bind(id, programIds[id.getAxisAsInt()]); })
        .Case([&](tt::GetNumProgramsOp size) { tiles.bind(size, grid[size.getAxisAsInt()]); })
        .Case([&](tt::LoadOp load) { isTile(load) ? lowerLoad(tiles, facts, load) : lowerByElement(tiles, load); })
        .Case([&](tt::StoreOp store) {
          isTile(store.getPtr()) ? lowerStores(tiles, facts, tiles.schedule.storesOf(store))
                                 : lowerByElement(tiles, store);
        })
        .Case([&](tt::AtomicRMWOp atomic) {
          updates->contains(atomic) ? updates->lower(atomic) : lowerByElement(tiles, op);
        })
        .Case([&](tt::AtomicCASOp) { lowerByElement(tiles, op); })
        .Case([&](tt::ReduceOp reduce) { lowerReduce(tiles, reduce); })
        .Case([&](tt::ScanOp scan) { lowerScan(tiles, scan); })
        .Case([&](tt::DotOp dot) { lowerDot(tiles, dot); })
        .Case([&](tt::TransOp trans) { lowerTranspose(tiles, trans); })
        .Case([&](tt::GatherOp gather) { lowerGather(tiles, gather); })
        .Case([&](tt::HistogramOp histogram) { lowerHistogram(tiles, histogram); })
        .Case([&](tt::ReshapeOp reshape) { lowerReshape(reshape); })
        .Case([&](tt::UnsplatOp unsplat) {
          tiles.bind(unsplat,
                     Evaluator(tiles).get(unsplat.getSrc(), Position::origin(shapeOf(unsplat.getSrc()).size())));
        })
        .Case([&](tt::PrintOp print) { lowerPrint(tiles, print, programIds); })
        .Case([&](tt::AssertOp check) { lowerAssert(check); })
        // One thread runs the whole program in order.
        .Case<tt::BarrierOp, tt::AssumeOp>([](auto) {})
        .Case([&](scf::ForOp loop) { lowerFor(tiles, loop, body); })
        .Case([&](scf::WhileOp loop) {
          lowerWhile(tiles, loop, [&](Block &block) {
            if (mayBeAbandoned && &block == loop.getBeforeBody() && effectsOf(loop).reads)
              returnIfAnotherFailed();
            lowerBody(block);
          });
        })
        .Case([&](scf::IfOp branch) { lowerIf(tiles, branch, body); })
        .Default([&](Operation *) { lowerElementwise(op); });
  }

  void lowerElementwise(Operation *op) {
    if (!ScalarEmitter::isElementwise(op)) {
      op->emitError() << "'" << op->getName() << "' is not supported on a CPU";
      tiles.hasFailed = true;
    } else if (isTile(op->getResult(0))) {
      tiles.keep(op->getResult(0));
    } else {
      Values operands = Evaluator(tiles).getWide(op->getOperands(), Position());
      tiles.bind(op->getResult(0), tiles.emitElementwise(op, operands));
    }
  }

  /// Positions cannot follow a reshape whose sizes are no powers of two, but dense memory has every shape.
  void lowerReshape(tt::ReshapeOp op) {
    Home home = tiles.allocate(op.getType());
    tiles.computeInto(op.getSrc(), View::dense(home.view.element, shapeOf(op.getSrc()), home.view.base));
    tiles.bind(op, home);
  }

  void returnIfAnotherFailed() {
    llvm::Function *entry = builder.GetInsertBlock()->getParent();
    auto *looks = llvm::BasicBlock::Create(builder.getContext(), "looks", entry);
    auto *stops = llvm::BasicBlock::Create(builder.getContext(), "stops", entry);
    auto *goesOn = llvm::BasicBlock::Create(builder.getContext(), "goes_on", entry);
    builder.CreateCondBr(builder.CreateIsNull(entry->getArg(Failure)), goesOn, looks);
    builder.SetInsertPoint(looks);
    llvm::LoadInst *report = builder.CreateLoad(builder.getPtrTy(), entry->getArg(Failure));
    report->setAtomic(llvm::AtomicOrdering::Monotonic);
    builder.CreateCondBr(builder.CreateIsNull(report), goesOn, stops);
    builder.SetInsertPoint(stops);
    builder.CreateRet(report);
    builder.SetInsertPoint(goesOn);
  }

  void lowerAssert(tt::AssertOp op) {
    ArrayRef<int64_t> shape = shapeOf(op.getCondition());
    Nest{Shape(shape), vectorBox(shape, tiles.nativeLanes())}.emit(builder, [&](const Position &at) {
      llvm::Function *entry = builder.GetInsertBlock()->getParent();
      auto *holds = llvm::BasicBlock::Create(builder.getContext(), "holds", entry);
      auto *fails = llvm::BasicBlock::Create(builder.getContext(), "fails", entry);
      builder.CreateCondBr(allLanes(builder, Evaluator(tiles).get(op.getCondition(), at)), holds, fails,
                           llvm::MDBuilder(builder.getContext()).createLikelyBranchWeights());
      builder.SetInsertPoint(fails);
      AssertSite site = assertSite(op);
      builder.CreateRet(builder.CreateGlobalString(
          llvm::formatv("{0}:{1}: {2}: {3}", site.file, site.line, site.function, site.message).str()));
      builder.SetInsertPoint(holds);
    });
  }

  Tiles &tiles;
  llvm::IRBuilderBase &builder;
  const AccessFactsMap &facts;
  LineTable *lines;
  Values grid, programIds;
  std::optional<AtomicUpdates> updates;
  /// A program may fail an assertion while another waits for it.
  bool mayBeAbandoned = false;
};

} // namespace

FailureOr<LoweredKernel> lowerToLoops(tt::FuncOp kernel, llvm::Module &module, const VectorMachine &machine,
                                      const ScalarTarget &target, const LoopOptions &options) {
  rewriteForLoops(kernel, machine);
  AccessFactsMap facts = analyzeAccesses(kernel);
  Schedule schedule(kernel);

  llvm::Function *entry = createEntry(module, kernel.getSymName());
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", entry));
  std::optional<LineTable> lines;
  if (options.lineInfo)
    builder.SetCurrentDebugLocation(lines.emplace(*entry, kernel.getLoc()).get(kernel.getLoc()));
  ScalarEmitter emitter(builder, target, options.enableFpFusion);
  Tiles tiles(emitter, machine, schedule, entry->getArg(ScratchBase));
  KernelEmitter kernelEmitter(tiles, facts, lines ? &*lines : nullptr);
  kernelEmitter.emit(kernel, *entry);
  if (tiles.hasFailed)
    return failure();
  return LoweredKernel{entry, tiles.scratchBytes(), kernelEmitter.locksRegions()};
}

} // namespace prong::loops
