#include "sdk/codegen/scalar/ControlFlow.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace prong {
namespace {

/// A block at the end of the function. `enter` moves it to its place.
BasicBlock *createBlock(IRBuilderBase &builder, StringRef name) {
  return BasicBlock::Create(builder.getContext(), name, builder.GetInsertBlock()->getParent());
}

/// Goes on in `block`, which is laid out after the current one.
void enter(IRBuilderBase &builder, BasicBlock *block) {
  block->moveAfter(builder.GetInsertBlock());
  builder.SetInsertPoint(block);
}

Values createPhis(IRBuilderBase &builder, ArrayRef<Value *> incoming, BasicBlock *from) {
  Values phis;
  for (Value *value : incoming) {
    PHINode *phi = builder.CreatePHI(value->getType(), 2);
    phi->addIncoming(value, from);
    phis.push_back(phi);
  }
  return phis;
}

void addIncoming(ArrayRef<Value *> phis, ArrayRef<Value *> incoming, BasicBlock *from) {
  for (auto [phi, value] : zip_equal(phis, incoming))
    cast<PHINode>(phi)->addIncoming(value, from);
}

} // namespace

FailureOr<Values> emitIf(IRBuilderBase &builder, Value *condition, function_ref<FailureOr<Values>()> thenBranch,
                         function_ref<FailureOr<Values>()> elseBranch) {
  BasicBlock *thenBlock = createBlock(builder, "then");
  BasicBlock *elseBlock = createBlock(builder, "else");
  BasicBlock *join = createBlock(builder, "endif");
  builder.CreateCondBr(condition, thenBlock, elseBlock);

  enter(builder, thenBlock);
  FailureOr<Values> thenValues = thenBranch();
  if (failed(thenValues))
    return failure();
  BasicBlock *thenEnd = builder.CreateBr(join)->getParent();

  enter(builder, elseBlock);
  FailureOr<Values> elseValues = elseBranch();
  if (failed(elseValues))
    return failure();
  BasicBlock *elseEnd = builder.CreateBr(join)->getParent();

  enter(builder, join);
  Values results = createPhis(builder, *thenValues, thenEnd);
  addIncoming(results, *elseValues, elseEnd);
  return results;
}

void emitWhen(IRBuilderBase &builder, Value *condition, function_ref<void()> body) {
  if (auto *constant = dyn_cast<ConstantInt>(condition)) {
    if (constant->isOne())
      body();
    return;
  }
  BasicBlock *thenBlock = createBlock(builder, "then");
  BasicBlock *join = createBlock(builder, "endif");
  builder.CreateCondBr(condition, thenBlock, join);
  enter(builder, thenBlock);
  body();
  builder.CreateBr(join);
  enter(builder, join);
}

FailureOr<Values> emitFor(IRBuilderBase &builder, const LoopRange &range, ArrayRef<Value *> initial,
                          function_ref<FailureOr<Values>(Value *, ArrayRef<Value *>)> body) {
  CmpInst::Predicate below = range.isUnsigned ? CmpInst::ICMP_ULT : CmpInst::ICMP_SLT;
  Value *runs = range.isNotEmpty(builder);
  bool alwaysRuns = PatternMatch::match(runs, PatternMatch::m_One());
  DebugLoc location = builder.getCurrentDebugLocation();
  BasicBlock *entry = builder.GetInsertBlock();
  BasicBlock *loop = createBlock(builder, "for");
  BasicBlock *exit = createBlock(builder, "endfor");
  if (alwaysRuns)
    builder.CreateBr(loop);
  else
    builder.CreateCondBr(runs, loop, exit);

  enter(builder, loop);
  Value *index = createPhis(builder, range.lower, entry).front();
  Values carried = createPhis(builder, initial, entry);
  FailureOr<Values> yielded = body(index, carried);
  if (failed(yielded))
    return failure();

  // The next index is used only if it is below `upper`, so it may be marked as not wrapping. Where the sum itself may
  // wrap, the test compares the step with the distance that is left.
  builder.SetCurrentDebugLocation(location);
  Value *next = builder.CreateAdd(index, range.step, "", range.isUnsigned, !range.isUnsigned);
  auto *upper = dyn_cast<ConstantInt>(range.upper);
  auto *step = dyn_cast<ConstantInt>(range.step);
  bool mayWrap = !step || !step->isOne();
  if (upper && step)
    std::ignore = range.isUnsigned ? upper->getValue().uadd_ov(step->getValue(), mayWrap)
                                   : upper->getValue().sadd_ov(step->getValue(), mayWrap);
  Value *more = mayWrap ? builder.CreateICmpUGT(builder.CreateSub(range.upper, index), range.step)
                        : builder.CreateICmp(below, next, range.upper);
  Instruction *branch = builder.CreateCondBr(more, loop, exit);
  if (range.staysRolled) {
    LLVMContext &context = builder.getContext();
    MDNode *id = MDNode::getDistinct(
        context, {nullptr, MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))});
    id->replaceOperandWith(0, id);
    branch->setMetadata(LLVMContext::MD_loop, id);
  }
  BasicBlock *latch = branch->getParent();
  addIncoming(index, next, latch);
  addIncoming(carried, *yielded, latch);

  enter(builder, exit);
  if (alwaysRuns)
    return yielded;
  Values results = createPhis(builder, initial, entry);
  addIncoming(results, *yielded, latch);
  return results;
}

void emitFor(IRBuilderBase &builder, const LoopRange &range, function_ref<void(Value *)> body) {
  std::ignore = emitFor(builder, range, {}, [&](Value *index, ArrayRef<Value *>) {
    body(index);
    return Values();
  });
}

FailureOr<Values> emitWhile(IRBuilderBase &builder, ArrayRef<Value *> initial,
                            function_ref<FailureOr<Values>(ArrayRef<Value *>)> before,
                            function_ref<FailureOr<Values>(ArrayRef<Value *>)> after) {
  BasicBlock *header = createBlock(builder, "while");
  BasicBlock *loop = createBlock(builder, "do");
  BasicBlock *exit = createBlock(builder, "endwhile");
  BasicBlock *entry = builder.CreateBr(header)->getParent();

  enter(builder, header);
  Values carried = createPhis(builder, initial, entry);
  FailureOr<Values> tested = before(carried);
  if (failed(tested))
    return failure();
  builder.CreateCondBr(tested->front(), loop, exit);
  Values forwarded(drop_begin(*tested));

  enter(builder, loop);
  FailureOr<Values> yielded = after(forwarded);
  if (failed(yielded))
    return failure();
  addIncoming(carried, *yielded, builder.CreateBr(header)->getParent());

  enter(builder, exit);
  return forwarded;
}

CallInst *callOutlined(IRBuilderBase &builder, const Twine &name, ArrayRef<Value *> args, Type *resultType,
                       function_ref<Value *(IRBuilderBase &, ArrayRef<Value *>)> body) {
  Module *module = builder.GetInsertBlock()->getModule();
  Function *function = module->getFunction(name.str());
  if (!function) {
    auto parameters = map_to_vector(args, [](Value *arg) { return arg->getType(); });
    function = Function::Create(FunctionType::get(resultType, parameters, /*isVarArg=*/false),
                                Function::InternalLinkage, name, module);
    function->setDoesNotThrow();
    IRBuilder<> inner(BasicBlock::Create(builder.getContext(), "", function));
    inner.CreateRet(body(inner, Values(make_pointer_range(function->args()))));
  }
  return builder.CreateCall(function, args);
}

} // namespace prong
