// A target and a device on which trials run, through the host.
#pragma once

#include "core/cli/Handles.h"
#include "sdk/conformance/Trial.h"

namespace prong::conformance {

/// It loads plugins, so only a child process may use it. Its functions may run on several threads at once, and throw
/// `Unsupported` where a plugin declines or something is missing.
struct Rig {
  prong_host *host;
  std::string target;
  sdk::Properties options;
  /// The kinds of section to run. Empty means the target's binary, or LLVM IR if only a simulator can run it.
  sdk::Names kinds;
  /// Whether its device is known to be there.
  bool hasDevice = false;

  const prong_description &describe() const;
  std::string chooseKind() const;
  cli::Owned<prong_device> openDevice(const std::string &kind) const;
  cli::Owned<prong_artifact> compile(const std::string &text, const sdk::Names &stages) const;
  /// Runs the kernel that `text` holds on the arguments of `trial`, and throws unless it gives the trial's answers.
  void run(const Trial &trial, const std::string &text) const;
};

} // namespace prong::conformance
