// Calling functions that are defined elsewhere, and the stack memory that their arguments may need.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace prong {

/// Calls the external function `symbol`, and declares it with the types of `arguments` if need be.
inline llvm::CallInst *callExternal(llvm::IRBuilderBase &builder, llvm::StringRef symbol, llvm::Type *result,
                                    llvm::ArrayRef<llvm::Value *> arguments) {
  auto types = llvm::map_to_vector(arguments, [](llvm::Value *argument) { return argument->getType(); });
  auto *type = llvm::FunctionType::get(result, types, /*isVarArg=*/false);
  return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(symbol, type), arguments);
}

/// Stack memory that is reserved once, at the start of the function that `builder` is in.
inline llvm::AllocaInst *allocateOnStack(llvm::IRBuilderBase &builder, llvm::Type *type) {
  llvm::BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

} // namespace prong
