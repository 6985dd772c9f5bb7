#include "sdk/codegen/driver/BitcodeLibrary.h"

#include "sdk/codegen/driver/Diagnostics.h"
#include "sdk/codegen/driver/LlvmErrors.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Transforms/Utils/Local.h"

#include <mutex>

using namespace llvm;

namespace prong {
namespace {

ErrorOr<std::shared_ptr<const MemoryBuffer>> readCached(StringRef path) {
  struct File {
    sys::TimePoint<> modified;
    std::shared_ptr<const MemoryBuffer> content;
  };
  static std::mutex mutex;
  static auto *files = new StringMap<File>;

  sys::fs::file_status status;
  if (std::error_code error = sys::fs::status(path, status))
    return error;
  std::scoped_lock lock(mutex);
  File &file = (*files)[path];
  if (!file.content || file.modified != status.getLastModificationTime() ||
      file.content->getBufferSize() != status.getSize()) {
    // A copy, not a mapping: the file may be replaced while a compile reads it.
    auto content = MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
    if (!content)
      return content.getError();
    file = {status.getLastModificationTime(), std::move(*content)};
  }
  return file.content;
}

void internalize(Module &module, const StringSet<> &linked) {
  for (StringRef name : linked.keys())
    if (GlobalValue *value = module.getNamedValue(name); value && !value->isDeclaration())
      value->setLinkage(GlobalValue::InternalLinkage);
}

bool isShortSide(const BasicBlock *side) {
  constexpr size_t kMostInstructions = 20;
  return side->getSinglePredecessor() && side->getSingleSuccessor() && side->size() <= kMostInstructions &&
         all_of(drop_end(*side), [](const Instruction &instruction) {
           const auto *call = dyn_cast<CallInst>(&instruction);
           const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
           bool isPureCall =
               assembly ? !assembly->hasSideEffects() && call->doesNotAccessMemory()
                        : isa<IntrinsicInst>(instruction) && call->doesNotAccessMemory() && !call->mayHaveSideEffects();
           return isPureCall || isSafeToSpeculativelyExecute(&instruction);
         });
}

} // namespace

void flattenShortBranches(Module &module) {
  for (Function &function : make_filter_range(module, [](Function &each) { return each.hasInternalLinkage(); }))
    for (BasicBlock &block : function)
      if (auto sides = to_vector(successors(&block)); sides.size() == 2 && all_of(sides, isShortSide) &&
                                                      sides[0]->getSingleSuccessor() == sides[1]->getSingleSuccessor())
        for (BasicBlock *side : sides)
          hoistAllInstructionsInto(&block, block.getTerminator(), side);
}

LogicalResult linkBitcodeLibrary(Module &module, StringRef path, mlir::Location location) {
  auto isNeeded = [](const Function &function) {
    return function.isDeclaration() && !function.isIntrinsic() && !function.use_empty();
  };
  if (none_of(module, isNeeded))
    return success();

  ErrorOr<std::shared_ptr<const MemoryBuffer>> content = readCached(path);
  if (!content)
    return emitUnavailable(location) << "cannot read the library '" << path << "': " << content.getError().message();
  Expected<std::unique_ptr<Module>> library =
      getLazyBitcodeModule(**content, module.getContext(), /*ShouldLazyLoadMetadata=*/true);
  if (!library)
    return emitBadInput(location) << "'" << path << "' is not LLVM bitcode: " << toString(library.takeError());
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());

  // The linker raises an error in the context whenever it fails.
  return reportLlvmErrors(module.getContext(), location, [&] {
    Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded, internalize);
  });
}

} // namespace prong
