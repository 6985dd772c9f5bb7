// The numbered rules that every plugin must keep. docs/check.md lists them.
#pragma once

#include "sdk/conformance/Rig.h"
#include "sdk/conformance/Tests.h"

namespace prong::conformance {

/// The plugin under test.
struct Subject {
  prong_host *host;
  const prong_entry &entry;
  /// Its own targets; or for a plugin with none, those on which its ops, hints and passes are tried.
  std::vector<Rig> rigs;

  bool hasBackend() const { return !sdk::fromAbi(entry.targets).empty(); }
};

/// A test called "rule NUMBER: title". `subject` must outlive it.
inline Test makeRule(int number, const std::string &title, const Subject &subject,
                     std::function<void(const Subject &)> rule) {
  return {"rule " + std::to_string(number) + ": " + title, [&subject, rule = std::move(rule)] {
            rule(subject);
            return std::string();
          }};
}

inline sdk::Properties defaultsOf(prong_schema schema) {
  sdk::Properties values;
  for (const sdk::Option &option : sdk::fromAbi(schema))
    values[option.name] = option.defaultValue;
  return values;
}

/// The rules that are checked on the library's file and its tables, without the host. The first is that it loads.
std::vector<Test> listLibraryRules(const Subject &subject);
/// The rules that are checked by giving the host work for the plugin.
std::vector<Test> listHostedRules(const Subject &subject);

/// Lists of input types, among which an op with `count` inputs is likely to accept some.
std::vector<std::vector<Type>> listSampleInputs(size_t count);

} // namespace prong::conformance
