#include "sdk/codegen/scalar/Lanes.h"

#include "sdk/codegen/scalar/Calls.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace prong {

void splatToCommonWidth(IRBuilderBase &builder, MutableArrayRef<Value *> values) {
  auto *vector = find_if(values, [](Value *value) { return value->getType()->isVectorTy(); });
  if (vector == values.end())
    return;
  ElementCount width = cast<VectorType>((*vector)->getType())->getElementCount();
  for (Value *&value : values)
    if (!value->getType()->isVectorTy())
      value = builder.CreateVectorSplat(width, value);
}

Value *mapLanes(IRBuilderBase &builder, ArrayRef<Value *> args,
                function_ref<Value *(ArrayRef<Value *>)> scalarFunction) {
  auto *type = args.empty() ? nullptr : dyn_cast<FixedVectorType>(args.front()->getType());
  if (!type)
    return scalarFunction(args);
  Value *result = nullptr;
  for (unsigned lane : seq(type->getNumElements())) {
    Value *element =
        scalarFunction(map_to_vector(args, [&](Value *arg) { return builder.CreateExtractElement(arg, lane); }));
    if (!result)
      result = PoisonValue::get(type->getWithNewType(element->getType()));
    result = builder.CreateInsertElement(result, element, lane);
  }
  return result;
}

Value *callPerLane(IRBuilderBase &builder, StringRef symbol, ArrayRef<Value *> args, Type *resultType) {
  return mapLanes(builder, args, [&](ArrayRef<Value *> lane) {
    CallInst *call = callExternal(builder, symbol, resultType->getScalarType(), lane);
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    return call;
  });
}

} // namespace prong
