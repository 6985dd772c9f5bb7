// The calls into the driver that PTX's interoperability guide defines: vprintf and __assertfail.
#include "plugins/nvidia/NvidiaMachine.h"
#include "sdk/codegen/scalar/Calls.h"

namespace prong::nvidia {

using llvm::Value;

static Value *genericString(llvm::IRBuilderBase &builder, llvm::StringRef text) {
  return builder.CreateAddrSpaceCast(builder.CreateGlobalString(text, "prong_text", 1), builder.getPtrTy());
}

void NvidiaMachine::print(Builder &builder, llvm::StringRef format, llvm::ArrayRef<Value *> arguments) const {
  auto *fields = llvm::StructType::get(
      builder.getContext(), llvm::map_to_vector(arguments, [](Value *argument) { return argument->getType(); }));
  Value *buffer = allocateOnStack(builder, fields);
  for (auto [index, argument] : llvm::enumerate(arguments))
    builder.CreateStore(argument, builder.CreateStructGEP(fields, buffer, index));
  callExternal(builder, "vprintf", builder.getInt32Ty(), {genericString(builder, format), buffer});
}

void NvidiaMachine::failAssertion(Builder &builder, const AssertSite &site) const {
  Value *characterSize = builder.getInt64(1);
  callExternal(builder, "__assertfail", builder.getVoidTy(),
               {genericString(builder, site.message), genericString(builder, site.file), builder.getInt32(site.line),
                genericString(builder, site.function), characterSize});
}

} // namespace prong::nvidia
