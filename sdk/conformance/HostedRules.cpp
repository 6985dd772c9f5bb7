#include "sdk/conformance/Rules.h"

#include "prong/sdk/Backend.h"
#include "prong/sdk/CustomOp.h"
#include "sdk/conformance/BarePlugin.h"
#include "sdk/conformance/Suite.h"

#include <future>
#include <iomanip>
#include <sstream>

namespace prong::conformance {
namespace {

using cli::check;
using cli::make;

/// Runs `rule` on each item. It is unsupported only if it is so on all of them.
template <typename Items, typename Rule>
void forEachSupported(const Items &items, const std::string &ifNone, Rule rule) {
  std::string excuse = ifNone;
  bool hasRun = false;
  for (const auto &item : items) {
    try {
      rule(item);
      hasRun = true;
    } catch (const Unsupported &reason) {
      excuse = reason.what();
    }
  }
  if (!hasRun)
    throw Unsupported(excuse);
}

/// Gives each of the subject's rigs to `rule`.
template <typename Rule>
auto onEachRig(Rule rule) {
  return [rule](const Subject &subject) { forEachSupported(subject.rigs, "no --target was given", rule); };
}

/// Runs `job`, and says in its failure what it was for.
template <typename Job>
void doing(const std::string &what, Job job) {
  try {
    job();
  } catch (const Unsupported &) {
    throw;
  } catch (const std::exception &failure) {
    throw Broken(what + ": " + failure.what());
  }
}

// ---- Backends and runtimes ----

void describesConsistently(const Rig &rig) {
  sdk::Description first = sdk::fromAbi(&rig.describe());
  require(first.irVersion == 1, "its ir_version is " + std::to_string(first.irVersion) + ", and not 1");
  Rig completed{rig.host, cli::formatTarget(rig.describe().target)};
  sdk::Description second = sdk::fromAbi(&completed.describe());
  require(first.target == second.target && first.fingerprint == second.fingerprint && first.stages == second.stages,
          "describing the completed target '" + completed.target + "' gives another answer");
  sdk::Names known = storedTypes() + sdk::Names{"i1"};
  for (const std::string &type : first.types)
    require(std::ranges::count(known, type) != 0, "it lists the type '" + type + "', which Prong IR does not have");
}

Trial copyFor(const Rig &rig) {
  sdk::Names types = sdk::fromAbi(rig.describe().types);
  Trial trial;
  writeCopy(trial, std::ranges::count(types, "f32") ? "f32" : "i32");
  return trial;
}

void compilesAlike(const Rig &rig) {
  std::string text = copyFor(rig).text(), kind = rig.chooseKind();
  auto compile = [&] { return std::string(sdk::viewOf(prong_artifact_get_bytes(rig.compile(text, {kind}).get()))); };
  std::vector<std::future<std::string>> threads(4);
  for (std::future<std::string> &thread : threads)
    thread = std::async(std::launch::async, compile);
  std::string alone = compile();
  for (std::future<std::string> &thread : threads)
    require(thread.get() == alone, "two compiles of one kernel gave different artifacts");
}

void keepsMemory(prong_host *host, const std::string &kind) {
  auto device = Rig{host}.openDevice(kind);
  auto start = make<prong_event>(prong_event_record, device.get(), nullptr);
  std::vector<std::pair<uint64_t, std::string>> blocks;
  for (size_t bytes : {1, 63, 4096, 100'001}) {
    auto &[address, content] = blocks.emplace_back(0, std::string(bytes, '\0'));
    std::ranges::generate(content, [next = bytes]() mutable { return static_cast<char>(next++ % 251); });
    check(prong_device_allocate(device.get(), bytes, &address));
    require(address != 0 && address % 64 == 0, "the address " + std::to_string(address) + " is not aligned to 64");
    // In two parts, so that one starts inside the block.
    check(prong_device_write(device.get(), address + bytes / 2, &content[bytes / 2], bytes - bytes / 2));
    check(prong_device_write(device.get(), address, content.data(), bytes / 2));
  }
  for (const auto &[address, content] : blocks) {
    std::string back(content.size(), '\0');
    check(prong_device_read(device.get(), back.data(), address, back.size()));
    require(back == content,
            "a block of " + std::to_string(back.size()) + " bytes does not hold what was copied to it");
    prong_device_deallocate(device.get(), address);
  }
  double seconds = -1;
  check(prong_event_elapsed_seconds(start.get(), make<prong_event>(prong_event_record, device.get(), nullptr).get(),
                                    &seconds));
  require(seconds >= 0, "the time between two events is negative");
}

void launchesOnThreads(const Rig &rig) {
  Trial trial = copyFor(rig);
  std::vector<std::future<void>> threads(4);
  for (std::future<void> &thread : threads)
    thread = std::async(std::launch::async, [&] { rig.run(trial, trial.text()); });
  for (std::future<void> &thread : threads)
    thread.get();
}

// ---- Ops, hints and passes ----

/// The first `required` options with their defaults, as "name = value, ...", which both hints and the IR can read.
std::string spellDefaults(prong_schema schema, size_t required) {
  std::ostringstream text;
  text << std::boolalpha << std::scientific;
  for (const sdk::Option &option : sdk::fromAbi(prong_schema{schema.items, required})) {
    text << (text.view().empty() ? "" : ", ") << option.name << " = ";
    std::visit(
        [&]<typename T>(const T &value) {
          if constexpr (std::is_arithmetic_v<T>)
            text << value;
          else
            text << std::quoted(sdk::toAbiValue(option.defaultValue).as.text);
        },
        option.defaultValue);
  }
  return text.str();
}

void buildsCall(const Rig &rig, const prong_custom_op &op, const std::vector<Type> &inputs) {
  sdk::OpCall call{inputs, defaultsOf(op.attributes)};
  sdk::AbiStorage storage;
  std::vector<prong_ir_type> inferred(op.result_count);
  if (cli::Owned<prong_error>(prong_infer_op(rig.host, op.name, sdk::toAbi(call, storage), inferred.data())))
    throw Unsupported("it accepts none of the inputs that were tried");

  Trial trial;
  Values operands;
  for (const Type &type : inputs)
    operands.push_back(type.isPointer() ? trial.splat(trial.array("f32", {0}), type.shape)
                                        : trial.input(type, Numbers(countOf(type.shape), 1)));
  std::vector<Type> results;
  for (prong_ir_type type : inferred) {
    type.element[0] = type.element[0] == 'u' ? 'i' : type.element[0];
    results.push_back(sdk::fromAbi(type));
  }
  std::string arguments = ", arguments = {" + spellDefaults(op.attributes, op.required_attributes) + "}";
  for (const Value &result : trial.build("custom", operands, results, textAttribute("op", op.name) + arguments))
    if (!result.type.isPointer())
      trial.output(result, Numbers(countOf(result.type.shape), kAny));
  doing("on " + (inputs.empty() ? "no input" : inputs.front().text()),
        [&] { rig.compile(trial.text(), {PRONG_SECTION_PRONG_IR}); });
}

void buildsValidIr(const Rig &rig, const std::string &name) {
  const prong_custom_op *op = nullptr;
  check(prong_describe_op(rig.host, name.c_str(), &op));
  size_t inputs = sdk::fromAbi(op->inputs).size();
  std::vector<std::vector<Type>> samples = listSampleInputs(inputs);
  if (op->optional_inputs)
    std::ranges::copy(listSampleInputs(inputs - op->optional_inputs), std::back_inserter(samples));
  forEachSupported(samples, "", [&](const std::vector<Type> &types) { buildsCall(rig, *op, types); });
}

/// An even spread of the suite's kernels, written on copies of `blank`, among those that `isWanted` accepts.
std::vector<std::pair<std::string, Trial>> sampleSuite(const Trial &blank, bool (*isWanted)(const Trial &)) {
  constexpr size_t perFamily = 4;
  std::map<std::string, std::vector<std::pair<std::string, Trial>>> families;
  for (const SuiteKernel &kernel : Suite().kernels) {
    Trial trial = blank;
    kernel.write(trial);
    if (isWanted(trial) && !trial.faults)
      families[kernel.family].emplace_back(kernel.name, std::move(trial));
  }
  std::vector<std::pair<std::string, Trial>> sample;
  for (auto &[family, trials] : families)
    for (size_t step = (trials.size() + perFamily - 1) / perFamily, i = step / 2; i < trials.size(); i += step)
      sample.push_back(std::move(trials[i]));
  return sample;
}

void hintKeepsResults(const Rig &rig, const std::string &plugin, const prong_hint_handler &handler) {
  Trial blank;
  blank.hint = handler.name + ("(" + spellDefaults(handler.arguments, handler.required_arguments) + ")");
  blank.hintFits = sdk::fromAbi(handler.fits);
  auto sample = sampleSuite(blank, [](const Trial &trial) { return trial.hintedOps > 0; });
  forEachSupported(sample, "no kernel of the suite has an op that it fits", [&](const auto &kernel) {
    doing("in " + kernel.first, [&] {
      std::string text = kernel.second.text();
      sdk::Artifact report = sdk::fromAbi(prong_artifact_get_info(rig.compile(text, {PRONG_SECTION_HINTS}).get()));
      if (report.section(PRONG_SECTION_HINTS).find("(plugin '" + plugin + "')") == std::string::npos)
        throw Unsupported("it is not called for '" + rig.target + "'; give a --target that it is for");
      rig.run(kernel.second, text);
    });
  });
}

void passKeepsResults(const Rig &rig, const std::string &name) {
  forEachSupported(sampleSuite({}, [](const Trial &) { return true; }), "", [&](const auto &kernel) {
    doing("in " + kernel.first, [&] {
      std::string source = kernel.second.text();
      std::array<const char *, 2> passes = {name.c_str()};
      prong_optimize_job job{.size = sizeof job,
                             .source = sdk::toAbi(std::string_view(source)),
                             .file = "trial.mlir",
                             .passes = passes.data(),
                             .print_prong_ir = 1,
                             .target = rig.target.c_str()};
      prong_text *text = nullptr;
      excusing([&] { make<prong_text>(prong_optimize, rig.host, &job, &text); });
      rig.run(kernel.second, prong_text_get(cli::Owned<prong_text>(text).get()));
    });
  });
}

} // namespace

std::vector<std::vector<Type>> listSampleInputs(size_t count) {
  if (count == 0)
    return {{}};
  std::vector<std::vector<Type>> samples;
  for (const Shape &shape : {Shape{}, Shape{64}, Shape{16, 16}}) {
    for (const std::string &element : integerTypes() + floatTypes() + sdk::Names{"i1", "*f32"}) {
      samples.emplace_back(count, Type{element, shape});
      if (count > 1)
        samples.emplace_back(count, Type{element, shape}).front().element = "*f32";
    }
  }
  return samples;
}

std::vector<Test> listHostedRules(const Subject &subject) {
  std::vector<Test> tests;
  auto add = [&](int number, const std::string &title, auto rule) {
    tests.push_back(makeRule(number, title, subject, rule));
  };
  sdk::Names kinds = sdk::fromAbi(subject.entry.runs);
  if (subject.hasBackend()) {
    add(14, "it describes a target consistently", onEachRig(describesConsistently));
    add(15, "a kernel always compiles to the same artifact", onEachRig(compilesAlike));
  }
  if (!kinds.empty()) {
    add(16, "its memory and events work", [kinds](const Subject &tested) {
      forEachSupported(kinds, "", [&](const std::string &kind) { keepsMemory(tested.host, kind); });
    });
    add(17, "it launches on several threads at once", onEachRig(launchesOnThreads));
  }
  for (const std::string &name : sdk::fromAbi(subject.entry.ops))
    add(18, "op '" + name + "' builds what it infers", onEachRig([name](const Rig &rig) { buildsValidIr(rig, name); }));
  for (const std::string &listed : sdk::fromAbi(subject.entry.hints))
    add(19, "hint '" + listed + "' changes no result", onEachRig([&subject, listed](const Rig &rig) {
          for (const prong_hint_handler *handler : BarePlugin(subject.entry.library).hints)
            if (handler->name == listed.substr(listed.rfind('.') + 1))
              hintKeepsResults(rig, subject.entry.name, *handler);
        }));
  for (const std::string &name : sdk::fromAbi(subject.entry.passes))
    add(20, "pass '" + name + "' changes no result",
        onEachRig([name](const Rig &rig) { passKeepsResults(rig, name); }));
  return tests;
}

} // namespace prong::conformance
