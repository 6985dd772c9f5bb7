// `prong check`. This process loads no plugin: whatever needs one runs in a child.
#include "core/cli/Commands.h"
#include "core/cli/Streams.h"
#include "sdk/conformance/Rules.h"
#include "sdk/conformance/Suite.h"

#include <filesystem>
#include <fnmatch.h>
#include <iomanip>
#include <iostream>

namespace fs = std::filesystem;

namespace prong::conformance {
namespace {

using cli::Failure;

constexpr size_t kKernelsPerProcess = 32;
/// Where the ops, hints and passes of a plugin without a backend are tried.
constexpr const char *kReferenceTarget = "cpu";

bool isIn(const std::string &file, const fs::path &place) {
  std::error_code missing;
  return fs::equivalent(file, place, missing) || fs::equivalent(fs::path(file).parent_path(), place, missing);
}

std::string backendOf(const std::string &target) {
  std::string text =
      prong_text_get(cli::make<prong_text>(prong_target_convert, target.c_str(), PRONG_TARGET_TEXT).get());
  return text.substr(0, text.find_first_of(":,"));
}

class Checker {
public:
  Checker(const cli::CheckCommand &command, prong_host *host) : command(command), host(host) {}

  void check(const prong_entry &entry) {
    std::cout << "plugin " << entry.name << ", " << entry.library << '\n';
    Subject subject{host, entry, chooseRigs(entry)};
    std::vector<Test> rules = listLibraryRules(subject);
    // No other test can be made of a library that does not load.
    if (Test loads = probe(rules.front()); loads.verdict == Verdict::Failed) {
      groups.push_back({entry.name + std::string(" rules"), {loads}});
      return;
    }
    std::ranges::move(listHostedRules(subject), std::back_inserter(rules));
    run(entry.name, "rules", std::move(rules), 1);
    if (subject.hasBackend() || !sdk::fromAbi(entry.runs).empty())
      for (const Rig &rig : subject.rigs)
        runSuite(rig);
  }

  std::vector<Group> groups;
  /// Whether the kernel suite was asked of any target, and whether one could take it.
  bool wantsKernels = false, hasTriedKernels = false;

private:
  std::vector<Rig> chooseRigs(const prong_entry &entry) const {
    sdk::Names own = sdk::fromAbi(entry.targets), targets = command.targets, kinds;
    if (!own.empty()) {
      std::erase_if(targets, [&](const std::string &target) { return !std::ranges::count(own, backendOf(target)); });
      targets = command.targets.empty() ? own : targets;
    } else {
      kinds = sdk::fromAbi(entry.runs);
      targets = targets.empty() && kinds.empty() ? sdk::Names{kReferenceTarget} : targets;
    }
    if (command.simulate && kinds.empty())
      kinds = {PRONG_SECTION_LLVM_IR};
    std::vector<Rig> rigs;
    for (const std::string &target : targets)
      rigs.push_back({host, target, command.options, kinds});
    return rigs;
  }

  Test probe(Test test) const {
    std::ostream silent(nullptr);
    runTests({&test, 1}, 1, std::chrono::seconds(command.timeoutSeconds), silent);
    return test;
  }

  bool isWanted(const std::string &family, const std::string &name) const {
    return command.only.empty() || std::ranges::any_of(command.only, [&](const std::string &pattern) {
             return pattern == family || fnmatch(pattern.c_str(), name.substr(0, name.find(':')).c_str(), 0) == 0;
           });
  }

  void run(const std::string &owner, const std::string &family, std::vector<Test> tests, size_t perProcess) {
    std::erase_if(tests, [&](const Test &test) { return !isWanted(family, test.name); });
    if (tests.empty())
      return;
    std::cout << "  " << std::left << std::setw(12) << family << std::flush;
    runTests(tests, perProcess, std::chrono::seconds(command.timeoutSeconds), std::cout);
    std::cout << '\n';
    for (const Test &test : tests)
      if (test.verdict == Verdict::Unsupported && perProcess == 1)
        std::cout << "    " << test.name << "; not checked: " << test.message << '\n';
    groups.push_back({owner + " " + family, std::move(tests)});
  }

  void runSuite(Rig rig) {
    std::vector<SuiteKernel> kernels = Suite().kernels;
    std::erase_if(kernels, [&](const SuiteKernel &kernel) { return !isWanted(kernel.family, kernel.name); });
    if (kernels.empty())
      return;
    wantsKernels = true;
    Test ready = probe({"the kernel suite", [&] { return rig.chooseKind(); }});
    if (ready.verdict != Verdict::Passed) {
      std::cout << "no kernel runs on '" << rig.target << "': " << ready.message << '\n';
      if (ready.verdict == Verdict::Unsupported && rig.target.find(':') == std::string::npos)
        std::cout << "  note: --target " << rig.target << ":ARCH needs no device\n";
      groups.push_back({rig.target, {ready}});
      return;
    }
    hasTriedKernels = true;
    rig.kinds = {ready.message};
    Test device = probe({"its device", [&] {
                           cli::Owned<prong_device> opened = rig.openDevice(rig.kinds.front());
                           return std::string(prong_device_get_info(opened.get())->name);
                         }});
    rig.hasDevice = device.verdict == Verdict::Passed;
    std::cout << "kernels for " << rig.target << (rig.hasDevice ? ", on " : " are only compiled: ") << device.message
              << '\n';
    for (auto kernel = kernels.begin(); kernel != kernels.end();) {
      std::string family = kernel->family;
      std::vector<Test> tests;
      for (; kernel != kernels.end() && kernel->family == family; ++kernel) {
        keep(*kernel);
        tests.push_back({kernel->name, [&rig, write = kernel->write] {
                           Trial trial;
                           write(trial);
                           rig.run(trial, trial.text());
                           return std::string();
                         }});
      }
      run(rig.target, family, std::move(tests), kKernelsPerProcess);
    }
  }

  void keep(const SuiteKernel &kernel) const {
    if (command.keep.empty())
      return;
    Trial trial;
    kernel.write(trial);
    std::error_code reportedByWrite;
    fs::create_directories(command.keep, reportedByWrite);
    cli::writeFile(fs::path(command.keep) / (kernel.name + ".mlir"), trial.text());
  }

  const cli::CheckCommand &command;
  prong_host *host;
};

/// Otherwise the host might give the work to another plugin, and that one would be judged.
void refuseRivals(const prong_registry &registry, const prong_entry &entry) {
  for (const auto *at = registry.entries; *at; ++at) {
    const prong_entry &other = **at;
    if (&other == &entry || !other.enabled || other.problem || other.priority < entry.priority)
      continue;
    for (auto claim : {&prong_entry::targets, &prong_entry::runs, &prong_entry::ops, &prong_entry::passes})
      for (const std::string &name : sdk::fromAbi(entry.*claim))
        if (std::ranges::count(sdk::fromAbi(other.*claim), name))
          throw Failure(entry.file, "plugin '" + std::string(other.name) + "' in " + other.file + " also claims '" +
                                        name + "'\n  note: give '" + entry.name +
                                        "' a higher priority, or disable the other");
  }
}

std::vector<const prong_entry *> findEntries(const cli::CheckCommand &command, const prong_registry &registry) {
  for (const auto *problem = registry.problems; *problem; ++problem)
    if (isIn(prong_error_get_info(*problem)->file, command.file))
      throw Failure(*problem);
  std::vector<const prong_entry *> entries;
  for (const auto *at = registry.entries; *at; ++at) {
    if (!isIn((*at)->file, command.file) &&
        !((*at)->problem && isIn(prong_error_get_info((*at)->problem)->file, command.file)))
      continue;
    if ((*at)->problem)
      throw Failure((*at)->problem);
    refuseRivals(registry, **at);
    entries.push_back(*at);
  }
  if (entries.empty())
    throw Failure(command.file, "this names no plugin's library");
  for (const std::string &target : command.targets)
    if (std::ranges::none_of(entries, [&](const prong_entry *entry) {
          sdk::Names own = sdk::fromAbi(entry->targets);
          return own.empty() || std::ranges::count(own, backendOf(target));
        }))
      throw Failure(command.file, "no plugin here compiles for '" + target + "'");
  return entries;
}

} // namespace
} // namespace prong::conformance

namespace prong::cli {

void CheckCommand::prepare() const {
  if (std::error_code missing; !fs::exists(file, missing))
    throw Failure(file, "there is no such registry file or folder");
  std::string path = fs::absolute(file);
  if (path.find(':') != std::string::npos)
    throw Failure(path, "a registry's path cannot hold a colon");
  const char *others = std::getenv("PRONG_REGISTRY");
  setenv("PRONG_REGISTRY", (sdk::fromAbi(others) + ":" + path).c_str(), /*overwrite=*/1);
  setenv("PRONG_CACHE", "off", /*overwrite=*/1);
}

void CheckCommand::run(prong_host *host) const {
  using namespace conformance;
  Checker checker(*this, host);
  for (const prong_entry *entry : findEntries(*this, *prong_host_get_registry(host)))
    checker.check(*entry);
  if (checker.groups.empty())
    throw Failure("", "--only matches no rule or kernel");
  printReport(checker.groups, verbose, std::cout);
  std::cout.flush();
  if (!junit.empty())
    writeFile(junit, formatJUnit(checker.groups));
  size_t failures = 0;
  for (const Group &group : checker.groups)
    failures += group.count(Verdict::Failed);
  if (failures)
    throw Failure(file, std::to_string(failures) + (failures == 1 ? " check" : " checks") + " failed");
  if (checker.wantsKernels && !checker.hasTriedKernels)
    throw Failure(file, "no kernel was checked\n  note: name an arch with --target, or ask for less with --only rules");
}

} // namespace prong::cli
