#include "core/pipeline/Pipeline.h"

#include "core/ir/LayoutRules.h"
#include "core/ir/Locations.h"
#include "core/ir/ProngIr.h"
#include "core/pipeline/CustomOps.h"
#include "core/pipeline/HintManager.h"
#include "core/pipeline/IrSession.h"
#include "core/pipeline/MarkAccesses.h"
#include "core/pipeline/PluginPass.h"
#include "core/pipeline/ReadOnly.h"
#include "core/pipeline/Steps.h"
#include "core/pipeline/TritonReader.h"
#include "core/pipeline/TritonWriter.h"

#include "mlir/IR/AsmState.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace prong::pipeline {
namespace {

static_assert(kIrVersion == kProngIrVersion);

std::string spell(FileLineColLoc position) {
  return llvm::formatv("{0}:{1}:{2}", position.getFilename().getValue(), position.getLine(), position.getColumn());
}

/// One call's context, and the first error raised in it.
class Job {
public:
  explicit Job(const Source &source) {
    error.file = source.name;
    context->getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error && error.message.empty())
        record(diagnostic);
    });
    module = readSource(source, *context);
  }

  /// Null if the source could not be read.
  ModuleOp getModule() const { return *module; }

  Error fail(Error::Kind kind) {
    error.kind = kind;
    return std::move(error);
  }

private:
  void record(Diagnostic &diagnostic) {
    error.message = diagnostic.str();
    for (const Diagnostic &note : diagnostic.getNotes()) {
      const FileLineColLoc position = getKernelPosition(note.getLocation());
      error.message += "\n  note: " + (position ? spell(position) + ": " : "") + note.str();
    }
    SmallVector<FileLineColLoc> chain = getCallChain(diagnostic.getLocation());
    if (chain.empty())
      return;
    const FileLineColLoc position = chain.pop_back_val();
    error.file = position.getFilename().str();
    error.line = position.getLine();
    error.column = position.getColumn();
    if (!chain.empty())
      error.message += "\n  note: that line calls the code at " + spell(chain.front());
  }

  Error error;
  std::unique_ptr<MLIRContext> context = createContext();
  OwningOpRef<ModuleOp> module;
};

tt::FuncOp findKernel(ModuleOp module) {
  tt::FuncOp kernel;
  for (Operation &op : *module.getBody()) {
    auto function = dyn_cast<tt::FuncOp>(op);
    if (!function) {
      op.emitOpError("stands outside any function");
      return nullptr;
    }
    if (!function.isPublic())
      continue;
    if (function.isExternal()) {
      op.emitError() << "the public function '" << function.getName() << "' has no body";
      return nullptr;
    }
    if (kernel) {
      op.emitError() << "a module must have one public function, and this one has '" << kernel.getName() << "' and '"
                     << function.getName() << "'";
      return nullptr;
    }
    kernel = function;
  }
  if (!kernel)
    module.emitError("there is no public function to compile");
  return kernel;
}

Parameter describe(tt::FuncOp kernel, BlockArgument argument) {
  auto pointer = dyn_cast<tt::PointerType>(argument.getType());
  const Type type = pointer ? pointer.getPointeeType() : argument.getType();
  auto getHint = [&](StringRef name, unsigned otherwise) {
    auto hint = kernel.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), name);
    return hint ? static_cast<unsigned>(hint.getInt()) : otherwise;
  };
  return {.name = getArgumentName(argument).str(),
          .type = isa<tt::PointerType>(type) ? "i64" : llvm::formatv("{0}", type).str(),
          .isPointer = pointer != nullptr,
          .divisibility = getHint(tt::kDivisibility, 1),
          .pointerRange = getHint(tt::kPointerRange, 0),
          .readOnly = pointer && isReadOnly(argument)};
}

std::string printFamiliar(ModuleOp module, bool withLocations) {
  std::string text;
  llvm::raw_string_ostream out(text);
  AsmState state(module, OpPrintingFlags().assumeVerified().enableDebugInfo(withLocations));
  module->print(out, state);
  if (!text.ends_with('\n'))
    text += '\n';
  return text;
}

void dropLocations(ModuleOp module) {
  module.walk([unknown = UnknownLoc::get(module.getContext())](Operation *op) { op->setLoc(unknown); });
}

/// Once `checkProngIr` has passed, nothing calls them.
void eraseDeclarations(ModuleOp module) {
  for (tt::FuncOp function : llvm::make_early_inc_range(module.getOps<tt::FuncOp>()))
    if (function.isExternal() && !function.isPublic())
      function.erase();
}

/// The steps, applied to one module. Each that a user can name is a member function without parameters.
class Steps {
public:
  Steps(ModuleOp module, const Capabilities &backend, const Extensions &extensions, bool wantsDump)
      : module(module), backend(backend), extensions(extensions), wantsDump(wantsDump) {
    readCustomCalls(module);
    record("reading");
  }

  /// Runs passes by name, until one fails.
  LogicalResult run(ArrayRef<std::string> names) {
    return success(llvm::all_of(names, [&](const std::string &name) { return succeeded(runPass(name)); }));
  }

  template <LogicalResult (*Step)(ModuleOp)>
  LogicalResult runPlain() {
    return Step(module);
  }

  /// From here on locations carry the hints.
  void findHints() { hints.emplace(module); }

  /// Both must come before anything is merged or removed.
  void checkExtensions() {
    hints->survey();
    bindCustomOps(module, extensions);
  }

  LogicalResult expandCoreOps() {
    // The scalar function of a map_elementwise can become tiles only if each of its ops is known.
    expandCustomOps(module, extensions, [](tt::CustomOp op) { return !op->getParentOfType<tt::MapElementwiseOp>(); });
    return expand(module, backend);
  }

  LogicalResult applyHints() {
    if (hints->isEmpty())
      return success();
    if (failed(reachProngIr()))
      return failure();
    llvm::append_range(outcomes, hints->apply(extensions));
    return absorbPluginCode();
  }

  LogicalResult buildCustomOps() {
    auto isKept = [&](tt::CustomOp op) { return llvm::is_contained(backend.ops, op.getOp()); };
    if (!expandCustomOps(module, extensions, isKept))
      return success();
    return success(succeeded(absorbPluginCode()) && succeeded(canonicalize(module)) && succeeded(unroll(module)));
  }

  /// As for a backend that declares both marks.
  LogicalResult markAll() {
    if (failed(reachProngIr()))
      return failure();
    markAccesses(module, {.ops = {"strided", "bounded"}});
    return success();
  }

  std::string dump;
  std::vector<HintOutcome> outcomes;

private:
  LogicalResult runPass(const std::string &name);

  /// A plugin may build any op of Prong IR, in any of its forms.
  LogicalResult absorbPluginCode() { return success(succeeded(normalize(module)) && succeeded(expandCoreOps())); }

  /// Plugins see only Prong IR, and `prong opt` may have been given the front end's own output.
  LogicalResult reachProngIr() {
    auto hasCode = [](tt::FuncOp function) { return !function.isPublic() && !function.isExternal(); };
    if ((llvm::any_of(module.getOps<tt::FuncOp>(), hasCode) ||
         findFlaw(module.getContext(), [&] { return checkProngIr(module); })) &&
        (failed(structure(module)) || failed(inlineCalls(module)) || failed(absorbPluginCode()) ||
         failed(checkProngIr(module))))
      return failure();
    eraseDeclarations(module);
    return success();
  }

  LogicalResult runPlugin(const PassBinding &pass) {
    if (failed(reachProngIr()))
      return failure();
    runPluginPass(module, pass);
    bindCustomOps(module, extensions);
    return absorbPluginCode();
  }

  void record(StringRef step) {
    if (wantsDump)
      dump += ("// After " + step + "\n" + printFamiliar(module, /*withLocations=*/false)).str();
  }

  ModuleOp module;
  const Capabilities &backend;
  const Extensions &extensions;
  bool wantsDump;
  std::optional<HintManager> hints;
};

struct Pass {
  PassInfo info;
  LogicalResult (Steps::*run)();
};

constexpr std::array kPasses = {
    Pass{{"structure", "Turn early returns and other branches into scf.if and scf.while"}, &Steps::runPlain<structure>},
    Pass{{"normalize", "Remove poison and index types, and name maths functions portably"},
         &Steps::runPlain<normalize>},
    Pass{{"inline", "Inline every call into the public functions"}, &Steps::runPlain<inlineCalls>},
    Pass{{"canonicalize", "Fold, merge equal ops, hoist out of loops and remove dead code"},
         &Steps::runPlain<canonicalize>},
    Pass{{"expand", "Replace block pointers and every optional op by core ops"}, &Steps::expandCoreOps},
    Pass{{"hints", "Give each hint to its handler"}, &Steps::applyHints},
    Pass{{"unroll", "Unroll the loops that have a factor"}, &Steps::runPlain<unroll>},
    Pass{{"custom-ops", "Replace custom ops by what their plugins build"}, &Steps::buildCustomOps},
    Pass{{"mark-accesses", "Tell the base, strides and bounds of each access to a tile"}, &Steps::markAll},
};

LogicalResult Steps::runPass(const std::string &name) {
  const auto *own = llvm::find_if(kPasses, [&](const Pass &pass) { return pass.info.name == name; });
  if (failed(own != kPasses.end() ? (this->*own->run)() : runPlugin(extensions.bindPass(name))))
    return failure();
  record(name);
  return success();
}

} // namespace

Result<Kernel> prepare(const Source &source, const Capabilities &backend, const Extensions &extensions,
                       const PrepareOptions &options) {
  Job job(source);
  ModuleOp module = job.getModule();
  if (!module || !findKernel(module))
    return job.fail(Error::Kind::BadInput);
  dropLayouts(module);
  Steps steps(module, backend, extensions, options.wantSteps);
  steps.findHints();
  if (failed(steps.run({"structure", "normalize", "inline"})))
    return job.fail(Error::Kind::BadInput);
  steps.checkExtensions();
  if (failed(steps.run({"canonicalize", "expand", "hints", "unroll"})) || failed(steps.run(options.passes)))
    return job.fail(Error::Kind::Unsupported);

  // A custom op declares its effects, while what it is built from may hide them.
  tt::FuncOp function = findKernel(module);
  if (!function)
    return job.fail(Error::Kind::BadInput);
  Kernel kernel = {.name = function.getName().str()};
  for (const BlockArgument argument : function.getArguments())
    kernel.signature.push_back(describe(function, argument));
  if (failed(steps.run({"custom-ops"})))
    return job.fail(Error::Kind::Unsupported);
  markAccesses(module, backend);
  if (failed(checkSupport(module, backend)))
    return job.fail(Error::Kind::Unsupported);

  eraseDeclarations(module);
  // A backend makes line tables and its own errors from locations. This module had them for its hints alone.
  const bool dropsLocations = module->removeAttr("prong.drop_locations") != nullptr;
  if (dropsLocations)
    dropLocations(module);
  FailureOr<std::string> text = writeProngIr(module);
  if (failed(text))
    return job.fail(Error::Kind::Unsupported);
  kernel.prongIr = std::move(*text);
  kernel.steps = std::move(steps.dump);
  kernel.hints = std::move(steps.outcomes);
  if (!backend.tritonRelease.empty()) {
    // Read again, it has none of the attributes that only the steps know.
    const OwningOpRef<ModuleOp> plain = readProngIr(kernel.prongIr, *module.getContext(), source.name);
    if (!plain)
      return job.fail(Error::Kind::Unsupported);
    kernel.familiarIr = writeTritonIr(*plain, backend.tritonRelease);
  } else if (options.wantFamiliarIr) {
    kernel.familiarIr = printFamiliar(module, !dropsLocations);
  }
  return kernel;
}

void lendKernel(std::string_view prongIr, const Binding &backend, const std::function<void(const prong_ir *)> &use) {
  std::optional<Job> job;
  IrSession session([&] {
    const ModuleOp module = job.emplace(Source{prongIr}).getModule();
    if (!module)
      throw sdk::Error::pluginFault(job->fail(Error::Kind::BadInput).message);
    return findKernel(module);
  });
  session.run(backend, [&] { use(&session); });
}

std::span<const PassInfo> listPasses() {
  static const auto infos = llvm::map_to_vector(kPasses, [](const Pass &pass) { return pass.info; });
  return infos;
}

Result<Optimized> optimize(const Source &source, const Extensions &extensions, const OptimizeOptions &options) {
  Job job(source);
  const ModuleOp module = job.getModule();
  if (!module)
    return job.fail(Error::Kind::BadInput);
  const Capabilities plainest;
  Steps steps(module, plainest, extensions, /*wantsDump=*/false);
  if (llvm::is_contained(options.passes, "hints"))
    steps.findHints();
  for (const std::string &pass : options.passes)
    if (failed(steps.run(pass)) || failed(verifyModule(module)))
      return job.fail(Error::Kind::BadInput);
  if (!options.printProngIr)
    return Optimized{printFamiliar(module, options.printLocations), std::move(steps.outcomes)};

  if (!options.printLocations)
    dropLocations(module);
  FailureOr<std::string> text = writeProngIr(module);
  if (failed(text))
    return job.fail(Error::Kind::Unsupported);
  return Optimized{std::move(*text), std::move(steps.outcomes)};
}

} // namespace prong::pipeline
