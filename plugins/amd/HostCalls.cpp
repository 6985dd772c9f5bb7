// Printing, as ockl's messages to the host: one is begun, gets the format, and then the arguments, seven at a time.
#include "plugins/amd/AmdMachine.h"
#include "sdk/codegen/scalar/Calls.h"

namespace prong::amd {
namespace {

using llvm::Value;

/// As HIP's headers name it.
constexpr llvm::StringLiteral kAssertFail = "__assert_fail";

Value *call(llvm::IRBuilderBase &builder, llvm::StringRef name, llvm::Type *result, llvm::ArrayRef<Value *> arguments) {
  llvm::CallInst *made = callExternal(builder, name, result, arguments);
  made->setConvergent();
  return made;
}

Value *genericString(llvm::IRBuilderBase &builder, llvm::StringRef text) {
  constexpr unsigned kConstantAddressSpace = 4;
  return builder.CreateAddrSpaceCast(builder.CreateGlobalString(text, "prong_text", kConstantAddressSpace),
                                     builder.getPtrTy());
}

/// `size` counts the closing zero.
Value *appendString(llvm::IRBuilderBase &builder, Value *message, Value *text, Value *size, bool isLast) {
  return call(builder, "__ockl_printf_append_string_n", builder.getInt64Ty(),
              {message, text, size, builder.getInt32(isLast)});
}

Value *appendFormat(llvm::IRBuilderBase &builder, Value *message, llvm::StringRef format, bool isLast) {
  return appendString(builder, message, genericString(builder, format), builder.getInt64(format.size() + 1), isLast);
}

Value *appendArguments(llvm::IRBuilderBase &builder, Value *message, llvm::ArrayRef<Value *> arguments, bool areLast) {
  constexpr size_t kSlots = 7;
  llvm::Type *slot = builder.getInt64Ty();
  for (size_t first = 0; first < arguments.size(); first += kSlots) {
    llvm::ArrayRef<Value *> group = arguments.drop_front(first).take_front(kSlots);
    Values operands{message, builder.getInt32(group.size())};
    for (Value *argument : group)
      operands.push_back(argument->getType()->isIntegerTy() ? builder.CreateZExt(argument, slot)
                                                            : builder.CreateBitOrPointerCast(argument, slot));
    operands.append(kSlots - group.size(), builder.getInt64(0));
    operands.push_back(builder.getInt32(areLast && first + kSlots >= arguments.size()));
    message = call(builder, "__ockl_printf_append_args", slot, operands);
  }
  return message;
}

Value *sizeOfString(llvm::IRBuilderBase &builder, Value *text) {
  auto read = [&](llvm::ArrayRef<Value *> length) {
    Value *character = builder.CreateLoad(builder.getInt8Ty(), builder.CreatePtrAdd(text, length.front()));
    return Values{builder.CreateIsNotNull(character), builder.CreateAdd(length.front(), builder.getInt64(1))};
  };
  return emitWhile(builder, {builder.getInt64(0)}, read, [](llvm::ArrayRef<Value *> next) { return Values(next); })
      ->front();
}

} // namespace

void AmdMachine::print(Builder &builder, llvm::StringRef format, llvm::ArrayRef<Value *> arguments) const {
  Value *message = call(builder, "__ockl_printf_begin", builder.getInt64Ty(), {builder.getInt64(0)});
  appendArguments(builder, appendFormat(builder, message, format, arguments.empty()), arguments, true);
}

void AmdMachine::failAssertion(Builder &builder, const AssertSite &site) const {
  call(builder, kAssertFail, builder.getVoidTy(),
       {genericString(builder, site.message), genericString(builder, site.file), builder.getInt32(site.line),
        genericString(builder, site.function)});
}

void AmdMachine::defineAssertFail(llvm::Module &module) {
  llvm::Function *function = module.getFunction(kAssertFail);
  if (!function)
    return;
  function->setLinkage(llvm::GlobalValue::InternalLinkage);
  function->setConvergent();
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", function));
  Value *message = call(builder, "__ockl_fprintf_stderr_begin", builder.getInt64Ty(), {});
  auto append = [&](unsigned parameter, bool isLast) {
    Value *text = function->getArg(parameter);
    message = appendString(builder, message, text, sizeOfString(builder, text), isLast);
  };
  message = appendFormat(builder, message, "%s:%u: %s: assertion failed: %s\n", false);
  append(1, false);
  message = appendArguments(builder, message, {function->getArg(2)}, false);
  append(3, false);
  append(0, true);
  builder.CreateIntrinsic(llvm::Intrinsic::trap, {});
  builder.CreateRetVoid();
}

} // namespace prong::amd
