#include "core/host/Compile.h"

#include "core/host/ArtifactFile.h"
#include "core/host/Digest.h"
#include "core/host/Environment.h"
#include "core/host/OptionValues.h"
#include "core/host/PluginExtensions.h"
#include "core/pipeline/Pipeline.h"

#include <chrono>
#include <set>

namespace prong::host {
namespace {

using Clock = std::chrono::steady_clock;
using Stages = std::set<std::string>;

std::string timeBetween(Clock::time_point start, Clock::time_point end) {
  return std::to_string(std::chrono::duration_cast<std::chrono::microseconds>(end - start).count()) + " us";
}

template <typename T>
T valueOrThrow(pipeline::Result<T> result) {
  const auto *failure = std::get_if<pipeline::Error>(&result);
  if (!failure)
    return std::get<T>(std::move(result));
  constexpr std::string_view noteStart = "\n  note: ";
  size_t note = failure->message.find(noteStart);
  throw Error(failure->kind == pipeline::Error::Kind::Unsupported ? PRONG_ERROR_UNSUPPORTED : PRONG_ERROR_BAD_INPUT,
              failure->message.substr(0, note))
      .at({failure->file, failure->line, failure->column})
      .withNote(note == std::string::npos ? "" : failure->message.substr(note + noteStart.size()));
}

pipeline::Source sourceOf(prong_bytes text, const char *file) {
  pipeline::Source source{sdk::viewOf(text)};
  if (file)
    source.name = file;
  if (source.text.size() > PRONG_MAX_SOURCE_BYTES)
    throw Error::badInput("the IR has more than " + std::to_string(PRONG_MAX_SOURCE_BYTES >> 20) +
                          " MiB, which is the limit")
        .at({std::string(source.name)});
  return source;
}

sdk::ArgumentSpec specOf(const pipeline::Parameter &parameter) {
  static const std::map<std::string, prong_argument_type> scalars = {
      {"i1", PRONG_ARGUMENT_I1},     {"i8", PRONG_ARGUMENT_I8},   {"i16", PRONG_ARGUMENT_I16},
      {"i32", PRONG_ARGUMENT_I32},   {"i64", PRONG_ARGUMENT_I64}, {"f16", PRONG_ARGUMENT_F16},
      {"bf16", PRONG_ARGUMENT_BF16}, {"f32", PRONG_ARGUMENT_F32}, {"f64", PRONG_ARGUMENT_F64}};
  sdk::ArgumentSpec spec{.name = parameter.name,
                         .element = parameter.type,
                         .rangeBits = std::min(parameter.pointerRange, 64U),
                         .readOnly = parameter.readOnly};
  if (parameter.isPointer)
    spec.type = PRONG_ARGUMENT_POINTER;
  else if (parameter.type.starts_with("f8"))
    spec.type = PRONG_ARGUMENT_F8;
  else if (scalars.contains(parameter.type))
    spec.type = scalars.at(parameter.type);
  else
    throw Error::unsupported("a kernel cannot take an argument of type " + parameter.type);
  if (spec.type <= PRONG_ARGUMENT_I64 && parameter.divisibility)
    spec.divisibility = parameter.divisibility & -parameter.divisibility; // Its largest power of two.
  return spec;
}

Stages chooseStages(prong_names outputs, const sdk::Description &description) {
  auto isOffered = [&](const std::string &stage) { return std::ranges::count(description.stages, stage) != 0; };
  if (!outputs)
    return {description.binary, isOffered(PRONG_SECTION_LLVM_IR) ? PRONG_SECTION_LLVM_IR : description.binary};
  Names wanted = sdk::fromAbi(outputs);
  if (auto stage = std::ranges::find_if_not(wanted, isOffered); stage != wanted.end())
    throw unknownName("stage", *stage, description.stages, " of target " + quote(description.target.backend));
  return {wanted.begin(), wanted.end()};
}

void checkCanCompile(const TargetBackend &backend) {
  const sdk::Description &description = backend.description;
  if (description.irVersion != pipeline::kIrVersion)
    throw Error::unsupported("plugin " + quote(backend.entry->name) + " reads version " +
                             std::to_string(description.irVersion) + " of Prong IR, and this Prong writes version " +
                             std::to_string(pipeline::kIrVersion))
        .withNote("upgrade Prong, or use a build of the plugin made with this Prong's SDK");
  const auto &releases = pipeline::kTritonReleases;
  if (!description.tritonRelease.empty() && !std::ranges::count(releases, description.tritonRelease))
    throw Error::unsupported("plugin " + quote(backend.entry->name) + " reads the IR of Triton " +
                             description.tritonRelease + ", and this Prong writes that of " +
                             std::string(releases.front()) + " to " + std::string(releases.back()));
}

std::string placed(const SourceLocation &position, const std::string &text) {
  return (position.file.empty() ? "<unknown>" : formatLocation(position)) + ": " + text + "\n";
}

std::string reportHints(const std::vector<pipeline::HintOutcome> &hints) {
  std::string report;
  for (const pipeline::HintOutcome &hint : hints)
    report += placed(hint.position, hint.spelling + (hint.isWarning ? ": ignored: " : ": ") + hint.message);
  return report;
}

std::string listWarnings(const std::vector<pipeline::HintOutcome> &hints, const Registry &registry) {
  std::string warnings;
  for (const pipeline::HintOutcome &hint : hints) {
    if (hint.isWarning && registry.strictHints.value)
      throw Error::badInput(hint.message)
          .at(hint.position)
          .withNote("this is an error because of 'strict' at " + formatLocation(registry.strictHints.place));
    if (hint.isWarning)
      warnings += placed(hint.position, "warning: " + hint.message);
  }
  return warnings;
}

sdk::Artifact runBackend(const TargetBackend &backend, const pipeline::Kernel &prepared, const sdk::Properties &options,
                         const Names &stages) {
  const Plugin &plugin = *backend.plugin;
  sdk::AbiStorage storage;
  prong_compile_request request{.size = sizeof request,
                                .target = backend.lent->target,
                                .ir = sdk::toAbi(std::string_view(prepared.prongIr)),
                                .options = sdk::toAbi(options, storage),
                                .outputs = sdk::toAbi(stages, storage)};
  request.triton_ir =
      sdk::toAbi(backend.description.tritonRelease.empty() ? "" : std::string_view(prepared.familiarIr));
  sdk::Artifact artifact;
  pipeline::lendKernel(prepared.prongIr, {[&](const std::string &what) { return plugin.fault("its backend " + what); }},
                       [&](const prong_ir *kernel) {
                         request.kernel = kernel;
                         artifact = plugin.ask<prong_artifact_info>(plugin.getBackend().compile, &request);
                       });
  for (const std::string &stage : stages)
    if (!artifact.sections.contains(stage))
      throw plugin.fault("it compiled the kernel without the " + quote(stage) + " section that was asked for");
  return artifact;
}

} // namespace

sdk::Artifact compileAfresh(Host &host, const TargetBackend &backend, const CheckedJob &job) {
  Stages stages = job.stages;
  const sdk::Description &description = backend.description;
  bool wantsTtir = stages.erase(PRONG_SECTION_TTIR), wantsProngIr = stages.erase(PRONG_SECTION_PRONG_IR);
  bool wantsSteps = stages.erase(PRONG_SECTION_STEPS), wantsHints = stages.erase(PRONG_SECTION_HINTS);
  PluginExtensions extensions(host, description.target);

  Clock::time_point start = Clock::now();
  pipeline::Kernel kernel = valueOrThrow(pipeline::prepare(
      {job.text, job.file}, {description.ops, description.types, description.atomics, description.tritonRelease},
      extensions, {.wantFamiliarIr = wantsTtir, .wantSteps = wantsSteps, .passes = extensions.getPipeline()}));
  std::string warnings = listWarnings(kernel.hints, host.getRegistry());
  if (kernel.signature.size() > PRONG_MAX_PARAMETERS)
    throw Error::outOfResources("kernel arguments", kernel.signature.size(), PRONG_MAX_PARAMETERS);
  Clock::time_point prepared = Clock::now();
  sdk::Artifact artifact =
      stages.empty() ? sdk::Artifact{} : runBackend(backend, kernel, job.options, {stages.begin(), stages.end()});
  // A backend adds parameters of its own, such as the grid's sizes.
  if (artifact.plan.parameters.size() > PRONG_MAX_PARAMETERS)
    throw Error::outOfResources("kernel arguments", artifact.plan.parameters.size(), PRONG_MAX_PARAMETERS);
  log("compiled " + quote(kernel.name) + ": " + timeBetween(start, prepared) + " in the pipeline, " +
      timeBetween(prepared, Clock::now()) + " in plugin " + quote(backend.plugin->getName()));

  artifact.name = kernel.name;
  artifact.binary = description.binary;
  artifact.target = description.target;
  artifact.signature.resize(kernel.signature.size());
  std::ranges::transform(kernel.signature, artifact.signature.begin(), specOf);
  if (wantsTtir)
    artifact.sections[PRONG_SECTION_TTIR] = std::move(kernel.familiarIr);
  if (wantsProngIr)
    artifact.sections[PRONG_SECTION_PRONG_IR] = std::move(kernel.prongIr);
  if (wantsSteps)
    artifact.sections[PRONG_SECTION_STEPS] = std::move(kernel.steps);
  if (wantsHints)
    artifact.sections[PRONG_SECTION_HINTS] = reportHints(kernel.hints);
  if (!warnings.empty())
    artifact.sections[PRONG_SECTION_WARNINGS] = warnings;
  try {
    checkPlan(artifact);
  } catch (const Error &flaw) {
    throw backend.plugin->fault(flaw.message);
  }
  return artifact;
}

sdk::Artifact compile(Host &host, const prong_compile_job &job) {
  const TargetBackend &backend = host.backendFor(sdk::fromAbi(job.target));
  const sdk::Description &description = backend.description;
  checkCanCompile(backend);
  sdk::Properties options = defaultsOf(description.options);
  for (const auto &[name, value] : sdk::fromAbi(job.options))
    setOption(options, name, value, "target " + quote(description.target.backend));
  Stages stages = chooseStages(job.outputs, description);
  pipeline::Source source = sourceOf(job.source, job.file);

  std::string stagesKey;
  for (const std::string &stage : stages)
    stagesKey += stage + '\0';
  // The source's name is in the key because line tables hold it.
  std::string key = digest({description.fingerprint, optionsKey(options), stagesKey, source.name, source.text});
  if (std::optional<sdk::Artifact> cached = host.getCache().find(key)) {
    log("found " + quote(cached->name) + " in the cache");
    return std::move(*cached);
  }
  CheckedJob checked{source.text, source.name, std::move(options), std::move(stages)};
  std::vector<const Entry *> isolated = host.findIsolated(backend);
  sdk::Artifact artifact = isolated.empty() ? compileAfresh(host, backend, checked)
                                            : host.getIsolation().compile(isolated, description, checked);
  host.getCache().store(key, artifact);
  return artifact;
}

Optimized optimize(Host &host, const prong_optimize_job &job) {
  PluginExtensions extensions(host, job.target ? host.backendFor(job.target).description.target : sdk::Target{});
  pipeline::Optimized result = valueOrThrow(pipeline::optimize(sourceOf(job.source, job.file), extensions,
                                                               {.passes = sdk::fromAbi(job.passes),
                                                                .printProngIr = job.print_prong_ir != 0,
                                                                .printLocations = job.print_locations != 0}));
  return {std::move(result.text), listWarnings(result.hints, host.getRegistry())};
}

} // namespace prong::host
