// Reads IR text, in Prong IR or in the familiar spelling, into a verified module.
#include "core/ir/Hints.h"
#include "core/ir/LayoutRules.h"
#include "core/ir/Ops.h"
#include "core/ir/ProngDialect.h"
#include "core/ir/ProngIr.h"
#include "core/ir/Suggestions.h"
#include "core/ir/TextLimits.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace prong {
namespace {

std::unique_ptr<llvm::MemoryBuffer> decode(StringRef text, StringRef fileName) {
  std::string converted;
  const ArrayRef bytes(text.data(), text.size());
  if (llvm::hasUTF16ByteOrderMark(bytes) && llvm::convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  text.consume_front("\xEF\xBB\xBF");
  return llvm::MemoryBuffer::getMemBufferCopy(text, fileName);
}

Location getTextPosition(const llvm::SourceMgr &source, const char *at, MLIRContext &context) {
  const auto [line, column] = source.getLineAndColumn(SMLoc::getFromPointer(at));
  return FileLineColLoc::get(&context, source.getMemoryBuffer(1)->getBufferIdentifier(), line, column);
}

/// Triton puts a hint on whichever op made the value, even one with several results, and checks no number. It also
/// keeps a cache policy in one attribute from release 3.9 on.
void absorbAttributes(Operation *op) {
  for (const NamedAttribute attribute : op->getRawDictionaryAttrs()) {
    if (tt::isHint(attribute.getName()) && !tt::isUsableHint(op, attribute.getValue())) {
      op->removeDiscardableAttr(attribute.getName());
    } else if (auto policy = dyn_cast<DictionaryAttr>(attribute.getValue());
               policy && attribute.getName() == "cachePolicy") {
      op->removeDiscardableAttr(attribute.getName());
      for (const StringRef part : {"cache", "evict"})
        if (const Attribute value = policy.get(part))
          op->setAttr(part, value);
    }
  }
}

/// An op may carry attributes that mean nothing here, but not one that is all but its own: that would go unheeded.
WalkResult refuseMisspeltAttributes(Operation *op) {
  for (const NamedAttribute attribute : op->getDiscardableAttrs())
    if (std::string advice = suggest(attribute.getName(), op->getName().getAttributeNames()); !advice.empty())
      return op->emitOpError() << "has no attribute " << attribute.getName() << advice;
  return WalkResult::advance();
}

/// MLIR's parser names an op that it does not know, and no other.
LogicalResult suggestOp(Diagnostic &diagnostic) {
  const std::string message = diagnostic.str();
  if (StringRef name = message; name.consume_front("custom op '") && name.contains("' is unknown"))
    diagnostic << suggest(name.split('\'').first,
                          llvm::map_to_vector(diagnostic.getLocation().getContext()->getRegisteredOperations(),
                                              [](OperationName known) { return known.getStringRef(); }));
  return failure();
}

/// With `positions`, every op is located in the text itself, whatever location the text gives it.
OwningOpRef<ModuleOp> parse(const llvm::SourceMgr &source, MLIRContext &context, AsmParserState *positions) {
  Block top;
  if (failed(parseAsmSourceFile(source, &top, ParserConfig(&context, /*verifyAfterParse=*/false), positions)))
    return {};
  if (positions)
    for (const AsmParserState::OperationDefinition &definition : positions->getOpDefs())
      definition.op->setLoc(getTextPosition(source, definition.loc.Start.getPointer(), context));

  OwningOpRef<ModuleOp> module;
  Operation *only = llvm::hasSingleElement(top) ? &top.front() : nullptr;
  if (only && isProngModule(only)) {
    module = translateProngModule(only);
  } else if (isa_and_present<ModuleOp>(only) && only->getNumResults() == 0) {
    only->remove();
    module = cast<ModuleOp>(only);
  } else {
    module = ModuleOp::create(getTextPosition(source, source.getMemoryBuffer(1)->getBufferStart(), context));
    module->getBody()->getOperations().splice(module->getBody()->end(), top.getOperations());
  }
  if (!module)
    return {};
  module->walk(absorbAttributes);
  if (module->walk(refuseMisspeltAttributes).wasInterrupted() || failed(verifyModule(*module)))
    return {};
  return module;
}

} // namespace

OwningOpRef<ModuleOp> readProngIr(StringRef text, MLIRContext &context, StringRef fileName) {
  llvm::SourceMgr source;
  source.AddNewSourceBuffer(decode(text, fileName), SMLoc());
  text = source.getMemoryBuffer(1)->getBuffer();
  if (const std::optional<TextExcess> excess = findTextExcess(text)) {
    emitError(getTextPosition(source, text.begin() + excess->offset, context), excess->message);
    return {};
  }

  loadProngDialect(context);
  {
    const ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
    if (OwningOpRef<ModuleOp> module = parse(source, context, nullptr))
      return module;
  }
  // The fault is in the text, not in the kernel that its locations name. Finding each op in the text is slow, so it
  // is done only now.
  AsmParserState positions;
  const ScopedDiagnosticHandler helpful(&context, suggestOp);
  return parse(source, context, &positions);
}

} // namespace prong
