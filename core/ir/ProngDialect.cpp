#include "core/ir/ProngDialect.h"

#include "core/ir/Ops.h"
#include "core/ir/ProngIr.h"
#include "core/ir/Spelling.h"
#include "core/ir/Suggestions.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

namespace prong {
namespace {

class ProngDialect : public Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ProngDialect)

  explicit ProngDialect(MLIRContext *context) : Dialect(getDialectNamespace(), context, TypeID::get<ProngDialect>()) {
    allowUnknownOperations();
  }

  static StringRef getDialectNamespace() { return "prong"; }

  Type parseType(DialectAsmParser &parser) const override {
    return getContext()->getLoadedDialect<tt::TileDialect>()->parseType(parser);
  }
};

LogicalResult translateAttribute(Operation *op, NamedAttribute attribute, ArrayRef<AttributeSpelling> own,
                                 NamedAttrList &translated) {
  const AttributeSpelling *spelling = findAttribute(own, attribute.getName());
  if (!spelling)
    return op->emitOpError() << "has no attribute " << attribute.getName()
                             << suggest(
                                    attribute.getName(),
                                    llvm::map_to_vector(llvm::concat<const AttributeSpelling>(own, getHintSpellings()),
                                                        std::mem_fn(&AttributeSpelling::name)));
  Attribute value = attribute.getValue();
  if (spelling->cases) {
    auto text = dyn_cast<StringAttr>(value);
    const std::optional<uint64_t> number = text ? spelling->cases->fromText(text) : std::nullopt;
    if (!number)
      return op->emitOpError() << "cannot have " << value << " as its '" << spelling->name << "'";
    value = IntegerAttr::get(IntegerType::get(op->getContext(), spelling->cases->width), static_cast<int64_t>(*number));
  }
  translated.append(spelling->inMemory, value);
  return success();
}

LogicalResult translateArguments(Operation *kernel, Attribute arguments, NamedAttrList &translated) {
  auto list = dyn_cast<ArrayAttr>(arguments);
  if (!list || !llvm::all_of(list, llvm::IsaPred<DictionaryAttr>))
    return kernel->emitOpError("needs a list of dictionaries as its 'arguments'");
  SmallVector<Attribute> dictionaries;
  for (const DictionaryAttr hints : list.getAsRange<DictionaryAttr>()) {
    NamedAttrList entries;
    for (const NamedAttribute hint : hints)
      if (failed(translateAttribute(kernel, hint, {}, entries)))
        return failure();
    dictionaries.push_back(entries.getDictionary(kernel->getContext()));
  }
  translated.append("arg_attrs", ArrayAttr::get(kernel->getContext(), dictionaries));
  return success();
}

class Translator {
public:
  LogicalResult translateBlock(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          if (failed(translateBlock(inner)))
            return failure();
      if (failed(translateOp(&op)))
        return failure();
    }
    return success();
  }

private:
  LogicalResult translateOp(Operation *op) {
    auto &[spelling, name] = known[op->getName()];
    if (!spelling) {
      spelling =
          op->getName().getDialectNamespace() == "prong" ? findOpByProngName(op->getName().stripDialect()) : nullptr;
      if (!spelling)
        return op->emitError() << "'" << op->getName() << "' is no op of Prong IR version " << kProngIrVersion
                               << suggest(op->getName().getStringRef(),
                                          llvm::map_to_vector(listOpSpellings(), [](const OpSpelling *valid) {
                                            return "prong." + valid->name.str();
                                          }));
      name.emplace(spelling->inMemory, op->getContext());
    }
    if (op->getNumSuccessors() > 0 || op->getPropertiesAsAttribute())
      return op->emitOpError("cannot have successors or properties in Prong IR");

    Builder builder(op->getContext());
    OperationState state(op->getLoc(), *name, op->getOperands(), op->getResultTypes());
    const bool isKernel = spelling->name == "kernel";
    for (const NamedAttribute attribute : op->getAttrs())
      if (failed(isKernel && attribute.getName() == "arguments"
                     ? translateArguments(op, attribute.getValue(), state.attributes)
                     : translateAttribute(op, attribute, spelling->attributes, state.attributes)))
        return failure();
    if (isKernel && op->getNumRegions() == 1) {
      state.addAttribute("function_type",
                         TypeAttr::get(builder.getFunctionType(op->getRegion(0).getArgumentTypes(), {})));
      state.addAttribute("sym_visibility", builder.getStringAttr("public"));
    }
    addOperandSegments(state);
    for (Region &region : op->getRegions())
      state.addRegion()->takeBody(region);

    Operation *translated = OpBuilder(op).create(state);
    op->replaceAllUsesWith(translated);
    // MLIR drops an attribute of the wrong kind without a word.
    for (const NamedAttribute attribute : state.attributes)
      if (translated->getAttr(attribute.getName()) != attribute.getValue())
        return op->emitOpError() << "cannot have " << attribute.getValue() << " as its " << attribute.getName();
    op->erase();
    return success();
  }

  DenseMap<OperationName, std::pair<const OpSpelling *, std::optional<OperationName>>> known;
};

} // namespace

void loadProngDialect(MLIRContext &context) { context.loadDialect<ProngDialect>(); }

void addOperandSegments(OperationState &state) {
  const auto count = static_cast<int32_t>(state.operands.size());
  if (state.name.getTypeID() == TypeID::get<tt::LoadOp>())
    state.addAttribute("operandSegmentSizes",
                       DenseI32ArrayAttr::get(state.getContext(), {1, count > 1 ? 1 : 0, std::max(count - 2, 0)}));
}

bool isProngModule(Operation *op) { return op->getName().getStringRef() == "prong.module"; }

OwningOpRef<ModuleOp> translateProngModule(Operation *op) {
  auto version = op->getAttrOfType<IntegerAttr>("version");
  if (!version || version.getValue() != kProngIrVersion) {
    op->emitOpError() << "needs 'version = " << kProngIrVersion << "', the version of Prong IR that this Prong reads";
    return {};
  }
  if (op->getNumResults() > 0 || op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock()) {
    op->emitOpError("needs one region with one block, and no results");
    return {};
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(op->getLoc());
  module->getBodyRegion().takeBody(op->getRegion(0));
  if (failed(Translator().translateBlock(*module->getBody())))
    return {};
  return module;
}

} // namespace prong
