#include "plugins/sim/rewrite/RewriteForHost.h"

#include "plugins/sim/machine/Console.h"
#include "plugins/sim/machine/SharedMemory.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace prong::sim {
namespace {

/// Calls nested deeper than this are taken for recursion.
constexpr int maxCallDepth = 16;
/// LLVM's instruction selection takes more than linear time in a basic block's length.
constexpr unsigned maxBlockLength = 200;

void inlineCalls(Function &kernel) {
  for (int depth = 0;; ++depth) {
    SmallVector<CallInst *> calls;
    for (Instruction &instruction : instructions(kernel))
      if (auto *call = dyn_cast<CallInst>(&instruction))
        if (call->getCalledFunction() && !call->getCalledFunction()->isDeclaration())
          calls.push_back(call);
    if (calls.empty())
      return;
    for (CallInst *call : calls) {
      const StringRef name = call->getCalledFunction()->getName();
      InlineFunctionInfo info;
      if (depth == maxCallDepth || !InlineFunction(*call, info, false, nullptr, false).isSuccess())
        throw sdk::Error::unsupported("the simulator does not model the recursive call of '" + name.str() + "'");
    }
  }
}

/// Gives each variable in shared memory its address, and returns the bytes that the static ones take.
uint32_t placeSharedVariables(Module &module, const Model &model) {
  SmallVector<GlobalVariable *> variables;
  for (GlobalVariable &variable : module.globals())
    if (model.spaceOf(variable.getAddressSpace()) == Space::Shared)
      variables.push_back(&variable);
  const auto dynamic = std::partition(variables.begin(), variables.end(),
                                      [](GlobalVariable *variable) { return !variable->isDeclaration(); });
  const DataLayout &layout = module.getDataLayout();
  uint64_t size = 0;
  for (auto variable = variables.begin(); variable != variables.end(); ++variable) {
    size = alignTo(size, layout.getPreferredAlign(*variable));
    convertUsersOfConstantsToInstructions({*variable});
    Constant *address = ConstantInt::get(Type::getInt64Ty(module.getContext()), SharedMemory::base + size);
    (*variable)->replaceAllUsesWith(ConstantExpr::getIntToPtr(address, (*variable)->getType()));
    if (variable < dynamic)
      size += layout.getTypeAllocSize((*variable)->getValueType());
    (*variable)->eraseFromParent();
  }
  return size;
}

/// Moves the kernel's body to a function that reads its `parameters` from memory, and removes every other body.
Function &makeEntry(Function &kernel, SmallVectorImpl<Value *> &parameters) {
  Module &module = *kernel.getParent();
  IRBuilder<> builder(module.getContext());
  auto *type = FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), builder.getPtrTy()}, false);
  Function &entry = *Function::Create(type, Function::ExternalLinkage, hostEntryName, module);
  entry.setDoesNotThrow();
  entry.splice(entry.end(), &kernel);
  builder.SetInsertPoint(entry.getEntryBlock().begin());
  builder.SetCurrentDebugLocation({});
  for (Argument &argument : kernel.args()) {
    if (module.getDataLayout().getTypeStoreSize(argument.getType()) > sizeof(uint64_t))
      throw sdk::Error::unsupported("the simulator does not model parameters of more than 64 bits");
    Value *slot = builder.CreatePtrAdd(
        entry.getArg(1), builder.getInt64(argument.getArgNo() * sizeof(Parameter) + offsetof(Parameter, bits)));
    Type *stored = argument.getType()->isIntegerTy(1) ? builder.getInt8Ty() : argument.getType();
    parameters.push_back(builder.CreateTrunc(builder.CreateLoad(stored, slot), argument.getType()));
    argument.replaceAllUsesWith(parameters.back());
  }
  for (Function &function : module)
    if (&function != &entry)
      function.deleteBody();
  return entry;
}

/// Rewrites one instruction, and says whether it is to be erased.
class InstructionRewriter : public InstVisitor<InstructionRewriter, bool> {
public:
  InstructionRewriter(Rewriter &rewriter, Model &model) : rewriter(rewriter), builder(rewriter.builder), model(model) {}

  bool visitInstruction(Instruction &) { return false; }

  bool visitLoadInst(LoadInst &load) {
    const MemoryAccess access = accessOf(load, "load", load.isVolatile() || load.isAtomic());
    if (access.space == Space::Unchecked)
      return false;
    load.replaceAllUsesWith(rewriter.load(access, load.getType()));
    if (isAcquireOrStronger(load.getOrdering()))
      builder.CreateFence(load.getOrdering());
    return true;
  }

  bool visitStoreInst(StoreInst &store) {
    const MemoryAccess access = accessOf(store, "store", store.isVolatile() || store.isAtomic());
    if (access.space == Space::Unchecked)
      return false;
    if (isReleaseOrStronger(store.getOrdering()))
      builder.CreateFence(store.getOrdering());
    rewriter.store(access, store.getValueOperand());
    return true;
  }

  bool visitAtomicRMWInst(AtomicRMWInst &atomic) { return rewriteAtomic(atomic, atomic.getValOperand()->getType()); }
  bool visitAtomicCmpXchgInst(AtomicCmpXchgInst &atomic) {
    return rewriteAtomic(atomic, atomic.getNewValOperand()->getType());
  }
  bool visitFenceInst(FenceInst &fence) {
    fence.setSyncScopeID(SyncScope::System);
    return false;
  }

  bool visitAllocaInst(AllocaInst &alloca) {
    if (!alloca.isStaticAlloca())
      rewriter.unsupported("local memory that is allocated at run time");
    return false;
  }

  bool visitAddrSpaceCastInst(AddrSpaceCastInst &cast) {
    const bool fromShared = model.spaceOf(cast.getSrcAddressSpace()) == Space::Shared;
    if (!fromShared && model.spaceOf(cast.getDestAddressSpace()) != Space::Shared)
      return false;
    if (cast.getType()->isVectorTy())
      rewriter.unsupported("casts of vectors of shared pointers");
    Value *address = fromShared ? rewriter.sharedToGeneric(cast.getOperand(0))
                                : builder.CreatePtrToInt(cast.getOperand(0), builder.getInt32Ty());
    cast.replaceAllUsesWith(builder.CreateIntToPtr(address, cast.getType()));
    return true;
  }

  bool visitBinaryOperator(BinaryOperator &operation) {
    if (operation.isIntDivRem())
      rewriter.guardDivision(operation);
    return false;
  }

  /// Unoptimised x86 code generation never ends on some insertions into a word of bytes, so they become arithmetic.
  bool visitInsertElementInst(InsertElementInst &insert) {
    auto *type = cast<FixedVectorType>(insert.getType());
    const auto *index = dyn_cast<ConstantInt>(insert.getOperand(2));
    if (!index || !type->getElementType()->isIntegerTy(8) || type->getNumElements() > 8 ||
        index->uge(type->getNumElements()))
      return false;
    IntegerType *word = builder.getIntNTy(8 * type->getNumElements());
    const uint64_t shift = 8 * index->getZExtValue();
    Value *others = builder.CreateAnd(builder.CreateBitCast(builder.CreateFreeze(insert.getOperand(0)), word),
                                      ~(uint64_t{0xFF} << shift) & word->getBitMask());
    Value *byte = builder.CreateShl(builder.CreateZExt(builder.CreateFreeze(insert.getOperand(1)), word), shift);
    insert.replaceAllUsesWith(builder.CreateBitCast(builder.CreateOr(others, byte), type));
    return true;
  }

  bool visitUnreachableInst(UnreachableInst &) {
    rewriter.callAt(rewriter.addSite("code that was declared unreachable"), trap, {builder.getTrue()});
    return false;
  }

  bool visitCallInst(CallInst &call) {
    if (model.rewriteCall(rewriter, call))
      return true;
    const Function *callee = call.getCalledFunction();
    if (!callee)
      rewriter.unsupported("indirect calls");
    const Intrinsic::ID id = callee->getIntrinsicID();
    if (id == Intrinsic::trap || id == Intrinsic::debugtrap) {
      rewriter.callAt(rewriter.addSite("a trap"), trap, {builder.getTrue()});
      return true;
    }
    if (id == Intrinsic::assume)
      return true;
    const bool touchesDevice =
        call.mayReadOrWriteMemory() && any_of(call.args(), [&](Value *argument) {
          return argument->getType()->isPtrOrPtrVectorTy() && spaceOf(argument) != Space::Unchecked;
        });
    if (id == Intrinsic::not_intrinsic || callee->isTargetIntrinsic() || touchesDevice)
      rewriter.unsupported("'" + callee->getName() + "'");
    return false;
  }

private:
  Space spaceOf(Value *pointer) const {
    const Space space = model.spaceOf(pointer->getType()->getPointerAddressSpace());
    if (space == Space::Shared)
      return space;
    SmallVector<const Value *> objects;
    getUnderlyingObjects(pointer, objects);
    return all_of(objects, IsaPred<AllocaInst, GlobalVariable>) ? Space::Unchecked : space;
  }

  template <typename Access>
  MemoryAccess accessOf(Access &access, const char *name, bool synchronising) const {
    return {.name = name,
            .space = spaceOf(access.getPointerOperand()),
            .address = access.getPointerOperand(),
            .alignment = static_cast<uint32_t>(access.getAlign().value()),
            .synchronising = synchronising};
  }

  template <typename Atomic>
  bool rewriteAtomic(Atomic &atomic, Type *type) {
    atomic.setSyncScopeID(SyncScope::System);
    if (const MemoryAccess access = accessOf(atomic, "atomic", true); access.space != Space::Unchecked)
      atomic.setOperand(Atomic::getPointerOperandIndex(), rewriter.update(access, type));
    return false;
  }

  Rewriter &rewriter;
  IRBuilder<> &builder;
  Model &model;
};

void splitLongBlocks(Function &function) {
  // Allocas are static only in the first block.
  for (Instruction &instruction : make_early_inc_range(function.getEntryBlock()))
    if (isa<AllocaInst>(instruction))
      instruction.moveBefore(function.getEntryBlock().begin());
  for (BasicBlock *block : to_vector(make_pointer_range(function))) {
    unsigned length = 0;
    for (Instruction *instruction : to_vector(make_pointer_range(reverse(*block))))
      if (!isa<PHINode, AllocaInst>(instruction) && ++length % maxBlockLength == 0)
        block->splitBasicBlock(instruction);
  }
}

} // namespace

HostKernel rewriteForHost(Function &kernel, Model &model, const TargetMachine &host, Sites &sites) {
  Module &module = *kernel.getParent();
  inlineCalls(kernel);
  removeUnreachableBlocks(kernel);
  const uint32_t staticSharedBytes = placeSharedVariables(module, model);
  module.setTargetTriple(host.getTargetTriple());
  module.setDataLayout(host.createDataLayout());
  module.setModuleInlineAsm("");

  SmallVector<Value *> parameters;
  const auto original = to_vector(map_range(instructions(kernel), [](Instruction &each) { return WeakVH(&each); }));
  Function &entry = makeEntry(kernel, parameters);
  Rewriter rewriter(entry, sites);
  InstructionRewriter visitor(rewriter, model);
  for (Value *value : original) {
    auto *instruction = cast_or_null<Instruction>(value);
    if (!instruction)
      continue;
    rewriter.moveTo(*instruction);
    if (visitor.visit(*instruction))
      instruction->eraseFromParent();
  }
  rewriter.finish(parameters);

  StripDebugInfo(module);
  splitLongBlocks(entry);
  for (GlobalValue &global : make_early_inc_range(module.global_values())) {
    global.removeDeadConstantUsers();
    if (&global != &entry && global.use_empty())
      global.eraseFromParent();
  }
  return {.sites = &sites,
          .warpSize = model.warpSize(),
          .maxLaterGridSize = model.maxLaterGridSize(),
          .staticSharedBytes = staticSharedBytes,
          .sharedGranule = rewriter.sharedGranule()};
}

} // namespace prong::sim
