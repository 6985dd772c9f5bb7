// A host of the C API, with a registry, a home and a cache in a folder of the test's own.
#pragma once

#include "core/cli/Handles.h"
#include "prong/sdk/Backend.h"
#include "prong/sdk/ChildProcess.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sys/stat.h>

namespace prong::test {

namespace fs = std::filesystem;
using namespace cli;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The error that `body` throws, or one that says "no failure".
template <typename Body>
Failure failureOf(Body body) {
  try {
    body();
  } catch (const Failure &failure) {
    return failure;
  }
  return {"", "no failure"};
}

#define EXPECT_FAILS(expression, matcher) EXPECT_THAT(failureOf([&] { expression; }).what(), matcher)

inline std::string readAll(const fs::path &path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

inline bool isMapped(const std::string &path) { return readAll("/proc/self/maps").find(path) != std::string::npos; }

class HostFixture : public testing::Test {
protected:
  static constexpr const char *kernelText = R"(
    tt.func public @store(%out: !tt.ptr<i32> {tt.divisibility = 16 : i32, tt.pointer_range = 32 : i32}, %n: i32) {
      tt.store %out, %n : !tt.ptr<i32>
      tt.return
    })";

  HostFixture() {
    umask(022);
    std::string pattern = fs::canonical(testing::TempDir()) / "prong-XXXXXX";
    folder = mkdtemp(pattern.data());
    setenv("HOME", folder.c_str(), 1);
    for (const char *name :
         {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "PRONG_REGISTRY", "PRONG_CACHE_MIB", "BROKEN", "MOCK_TOOL_VERSION"})
      unsetenv(name);
    setenv("PRONG_CACHE", "off", 1);
  }
  ~HostFixture() override { fs::remove_all(folder); }

  static std::string library(const std::string &name) { return TEST_LIBRARIES "/libtest_" + name + ".so"; }
  static std::string mockEntry(const std::string &path = library("mock")) {
    return "[plugins.mock]\nlibrary = '" + path + "'\ntargets = ['mock']\nruns = ['mock-code']\n";
  }

  std::string write(const fs::path &name, const std::string &content) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << content;
    return folder / name;
  }

  /// Starts a new host, whose PRONG_REGISTRY is one file with this text.
  void start(const std::string &registry = mockEntry(), const sdk::Properties &optionDefaults = {}) {
    setenv("PRONG_REGISTRY", write("plugins.toml", registry).c_str(), 1);
    restart({}, optionDefaults);
  }
  void restart(const sdk::Names &packages = {}, const sdk::Properties &optionDefaults = {}) {
    sdk::AbiStorage storage;
    prong_host_config config{sizeof config, sdk::toAbi(packages, storage), sdk::toAbi(optionDefaults, storage)};
    host = make<prong_host>(prong_host_create, &config);
  }

  sdk::Description describe(const std::string &target = "mock:m1") const {
    const prong_description *description = nullptr;
    check(prong_describe(host.get(), target.c_str(), &description));
    return sdk::fromAbi(description);
  }

  struct Job {
    sdk::Properties options;
    sdk::Names outputs;
    std::string target = "mock:m1";
    std::string source = kernelText;
  };

  Owned<prong_artifact> compileArtifact(const Job &job) const {
    sdk::AbiStorage storage;
    prong_compile_job lent{.size = sizeof lent,
                           .source = sdk::toAbi(std::string_view(job.source)),
                           .file = "store.ttir",
                           .target = job.target.c_str(),
                           .options = sdk::toAbi(job.options, storage),
                           .outputs = job.outputs.empty() ? nullptr : sdk::toAbi(job.outputs, storage)};
    return make<prong_artifact>(prong_compile, host.get(), &lent);
  }
  sdk::Artifact compile(const Job &job) const {
    return sdk::fromAbi(prong_artifact_get_info(compileArtifact(job).get()));
  }

  fs::path folder;
  Owned<prong_host> host;
};

} // namespace prong::test
