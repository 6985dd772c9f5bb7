// The `tt` dialect: its generated definitions, its attributes and constants, and the syntax of tt.func.
#include "core/ir/CustomOp.h"
#include "core/ir/MarkOps.h"
#include "core/ir/Ops.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "core/ir/Dialect.cpp.inc"
#include "core/ir/Enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "core/ir/Types.cpp.inc"
#define GET_OP_CLASSES
#include "core/ir/Ops.cpp.inc"

namespace prong::tt {

void TileDialect::initialize() {
  addTypes<PointerType, TensorDescType>();
  addOperations<
#define GET_OP_LIST
#include "core/ir/Ops.cpp.inc"
      >();
  addOperations<CustomOp, StridedOp, BoundedOp>();
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

Attribute TileDialect::parseAttribute(DialectAsmParser &parser, Type) const {
  NamedAttrList policy;
  auto parseEntry = [&]() -> ParseResult {
    const SMLoc position = parser.getCurrentLocation();
    StringRef key;
    StringRef value;
    if (parser.parseKeyword(&key) || parser.parseEqual() || parser.parseKeyword(&value))
      return failure();
    if (auto cache = symbolizeCacheModifier(value); cache && key == "cache_modifier")
      policy.set("cache", CacheModifierAttr::get(getContext(), *cache));
    else if (auto evict = symbolizeEvictionPolicy(value); evict && key == "eviction_policy")
      policy.set("evict", EvictionPolicyAttr::get(getContext(), *evict));
    else
      return parser.emitError(position) << "unknown cache policy '" << key << " = " << value << "'";
    return success();
  };
  if (parser.parseKeyword("cache_policy") ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, parseEntry))
    return {};
  return policy.getDictionary(getContext());
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &result) {
  auto buildType = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results, auto, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  return function_interface_impl::parseFunctionOp(parser, result, /*allowVariadic=*/false,
                                                  getFunctionTypeAttrName(result.name), buildType,
                                                  getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void FuncOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
                                           getArgAttrsAttrName(), getResAttrsAttrName());
}

bool isZero(Value value) { return value && (matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat())); }

} // namespace prong::tt

std::unique_ptr<MLIRContext> prong::createContext() {
  auto context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  context->loadDialect<tt::TileDialect, ttg::LayoutDialect>();
  context->printOpOnDiagnostic(false);
  return context;
}
