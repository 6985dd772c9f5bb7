#include "tests/unit/host/HostFixture.h"

#include <set>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>

namespace prong::test {
namespace {

using Compiling = HostFixture;

TEST_F(Compiling, FillsInTheSignatureAndTheWantedStages) {
  start();
  sdk::Artifact artifact = compile({.outputs = {"ttir", "prong-ir", "mock-text"}});
  EXPECT_EQ(artifact.name, "store");
  ASSERT_EQ(artifact.signature.size(), 2U);
  EXPECT_EQ(artifact.signature[0].type, PRONG_ARGUMENT_POINTER);
  EXPECT_EQ(artifact.signature[0].element, "i32");
  EXPECT_EQ(artifact.signature[0].divisibility, 16U);
  EXPECT_EQ(artifact.signature[1].type, PRONG_ARGUMENT_I32);
  EXPECT_THAT(artifact.section("ttir"), HasSubstr("tt.store"));
  EXPECT_EQ(artifact.section("mock-text"), artifact.section("prong-ir"));
  EXPECT_FALSE(artifact.sections.contains("mock-code"));
  EXPECT_FAILS(compile({.outputs = {"mock-txt"}}), HasSubstr("did you mean 'mock-text'?"));
}

TEST_F(Compiling, ChecksAndConvertsOptions) {
  start();
  EXPECT_EQ(compile({}).metadata.get<int64_t>("num_warps"), 4);
  sdk::Properties seen = compile({.options = {{"num_warps", "8"}, {"fast", "true"}}}).metadata;
  EXPECT_EQ(seen.get<int64_t>("num_warps"), 8);
  EXPECT_TRUE(seen.get<bool>("fast"));
  EXPECT_FAILS(compile({.options = {{"numwarps", 8}}}), HasSubstr("did you mean 'num_warps'?"));
  EXPECT_FAILS(compile({.options = {{"num_warps", 2.5}}}), HasSubstr("must be an integer, not 2.5"));
  EXPECT_FAILS(compile({.options = {{"num_warps", "8x"}}}), HasSubstr("must be an integer, not the string '8x'"));
}

TEST_F(Compiling, ErrorsKeepTheirDetails) {
  start();
  Failure failure = failureOf([&] { compile({.options = {{"fail", "resources"}}}); });
  EXPECT_STREQ(failure.what(), "kernel.py:7:3: error: out of shared memory: 300 needed, and the limit is 200");
  const sdk::Error &error = failure.cause;
  EXPECT_EQ(std::tie(error.kind, error.plugin, error.resource, error.needed, error.limit),
            std::tuple(PRONG_ERROR_OUT_OF_RESOURCES, "mock", "shared memory", 300U, 200U));
  EXPECT_FAILS(compile({.source = "\n  nonsense"}), HasSubstr("store.ttir:2:3: error"));
}

TEST_F(Compiling, BlamesABackendThatBreaksItsContract) {
  start();
  for (auto [how, message] : {std::pair{"exception", "unexpected exception: a bug"},
                              {"plan", "a parameter of the launch plan refers to something that does not exist"},
                              {"section", "it compiled the kernel without the 'mock-code' section"}})
    EXPECT_FAILS(compile({.options = {{"fail", how}}}), HasSubstr("fault in plugin 'mock': " + std::string(message)));
}

TEST_F(Compiling, AnArtifactFileKeepsEverythingAndDetectsDamage) {
  start(mockEntry() + "options.gain = -inf");
  auto original = compileArtifact({.outputs = {"mock-code", "ttir"}});
  const std::string bytes(sdk::viewOf(prong_artifact_get_bytes(original.get())));
  auto read = [](std::string_view content) {
    return sdk::fromAbi(
        prong_artifact_get_info(make<prong_artifact>(prong_artifact_read, sdk::toAbi(content), "k").get()));
  };
  sdk::Artifact expected = sdk::fromAbi(prong_artifact_get_info(original.get())), copy = read(bytes);
  EXPECT_EQ(copy.sections, expected.sections);
  EXPECT_EQ(copy.metadata, expected.metadata);
  EXPECT_EQ(copy.plan.sharedBytes, 1024U);
  EXPECT_EQ(copy.plan.tensorMaps.at(0).box[0], 8U);
  EXPECT_EQ(copy.plan.tensorMaps.at(0).shape[0].source, PRONG_FROM_ARGUMENT);
  EXPECT_EQ(copy.signature.at(0).divisibility, 16U);

  for (size_t position = 0; position < bytes.size(); position += 3) {
    std::string damaged = bytes;
    damaged[position] ^= 4;
    EXPECT_FAILS(read(damaged), HasSubstr("k: error"));
    EXPECT_FAILS(read(bytes.substr(0, position)), HasSubstr("k: error"));
  }
  EXPECT_FAILS(read(PRONG_ARTIFACT_MAGIC "2\n"), HasSubstr("has format '2', and this Prong reads '1'"));
}

class Cache : public HostFixture {
protected:
  Cache() { unsetenv("PRONG_CACHE"); }

  /// The same for two jobs only if one came from the cache.
  int64_t serial(const Job &job) const { return compile(job).metadata.get<int64_t>("serial"); }

  std::vector<fs::path> entries() const {
    std::vector<fs::path> found(fs::directory_iterator(folder / ".cache/prong"), {});
    std::erase_if(found, [](const fs::path &file) { return file.extension() != ".prong"; });
    return found;
  }

  uint64_t bytesHeld() const {
    uint64_t bytes = 0;
    for (const fs::path &file : entries())
      bytes += fs::file_size(file);
    return bytes;
  }

  /// Each number has an entry of its own, of about 100 KB.
  static Job large(int number) {
    return {.outputs = {"prong-ir"},
            .source = "tt.func public @" + std::string(50000, 'k') + std::to_string(number) + "() { tt.return }"};
  }
};

TEST_F(Cache, ServesAnotherHostUnlessItIsOff) {
  start();
  int64_t first = serial({});
  restart();
  EXPECT_EQ(serial({.options = {{"num_warps", 4}}}), first);
  setenv("PRONG_CACHE", "off", 1);
  restart();
  EXPECT_NE(serial({}), first);
}

TEST_F(Cache, MissesWhenAnyInputChanges) {
  start();
  std::set<int64_t> seen;
  for (const Job &job : {Job{}, Job{.options = {{"fast", true}}}, Job{.outputs = {"mock-text"}},
                         Job{.target = "mock:m1,sram=big"}, Job{.source = "\n" + std::string(kernelText)}})
    EXPECT_TRUE(seen.insert(serial(job)).second);
  start(mockEntry() + "options.cores = 3");
  EXPECT_TRUE(seen.insert(serial({})).second);
  setenv("MOCK_TOOL_VERSION", "2", 1);
  start();
  EXPECT_TRUE(seen.insert(serial({})).second);
}

TEST_F(Cache, TheFingerprintFollowsThePluginsBuildAndNotItsPath) {
  auto fingerprintOf = [&](const std::string &path) {
    start(mockEntry(path));
    return describe().fingerprint;
  };
  EXPECT_EQ(fingerprintOf(library("mock")), fingerprintOf(write("copy.so", readAll(library("mock")))));
  // This one has no build id.
  EXPECT_NE(fingerprintOf(library("mock")), fingerprintOf(library("rebuilt")));
  EXPECT_NE(fingerprintOf(library("rebuilt")), fingerprintOf(write("edit.so", readAll(library("rebuilt")) + "edit")));
}

TEST_F(Cache, ADamagedEntryIsReplaced) {
  start();
  int64_t first = serial({});
  fs::resize_file(entries().at(0), 100);
  int64_t second = serial({});
  EXPECT_NE(second, first);
  EXPECT_EQ(serial({}), second);
}

TEST_F(Cache, AnUnusableFolderFailsNothing) {
  setenv("PRONG_CACHE", write("a-file", "").c_str(), 1);
  start();
  EXPECT_NE(serial({}), serial({}));
}

TEST_F(Cache, AFullDiskOrAKillInTheMiddleOfAWriteLeavesNoEntry) {
  start();
  auto compileWithLittleRoom = [&](void (*whenFull)(int)) {
    return sdk::runForked([&] {
      rlimit room{100, 100};
      setrlimit(RLIMIT_FSIZE, &room);
      std::signal(SIGXFSZ, whenFull);
      return compile({}).name == "store" ? 0 : 1;
    });
  };
  EXPECT_EQ(compileWithLittleRoom(SIG_IGN).status, 0);
  EXPECT_TRUE(fs::is_empty(folder / ".cache/prong"));
  EXPECT_EQ(compileWithLittleRoom([](int) { std::raise(SIGKILL); }).ending, "crashed: Killed");
  EXPECT_EQ(compile({}).metadata.get<int64_t>("process"), getpid());
}

TEST_F(Cache, ThreadsShareOneHost) {
  start();
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 8; ++thread)
    threads.emplace_back([&] {
      for (int64_t warps = 1; warps <= 4; ++warps)
        EXPECT_EQ(compile({.options = {{"num_warps", warps}}}).metadata.get<int64_t>("num_warps"), warps);
    });
  threads.clear();
  EXPECT_EQ(entries().size(), 4U);
}

TEST_F(Cache, DropsWhatWasUsedLongestAgoAndNothingOfTheUsers) {
  setenv("PRONG_CACHE_MIB", "1", 1);
  start();
  int64_t used = serial({}), unused = serial({.options = {{"fast", true}}});
  std::string own = write(".cache/prong/mine.prong", "x");
  std::string torn = write(".cache/prong/" + std::string(32, 'a') + ".prong-killed", "x");
  for (int number = 0; number < 20; ++number) {
    for (const auto &file : fs::directory_iterator(folder / ".cache/prong"))
      fs::last_write_time(file, file.last_write_time() - std::chrono::seconds(1));
    EXPECT_EQ(serial({}), used);
    compile(large(number));
    EXPECT_LE(bytesHeld(), 1U << 20);
  }
  EXPECT_GT(bytesHeld(), 700U << 10);
  EXPECT_NE(serial({.options = {{"fast", true}}}), unused);
  EXPECT_TRUE(fs::exists(own) && !fs::exists(torn));
}

TEST_F(Cache, ProcessesKeepToTheLimitTogether) {
  setenv("PRONG_CACHE_MIB", "1", 1);
  start();
  std::vector<pid_t> children;
  for (int child = 0; child < 4; ++child) {
    if (children.push_back(fork()); children.back() != 0)
      continue;
    for (int number = child; number < child + 15; ++number)
      if (!compile(large(number)).name.ends_with("k" + std::to_string(number)))
        _exit(1);
    _exit(0);
  }
  for (int status = -1; pid_t child : children)
    EXPECT_TRUE(waitpid(child, &status, 0) == child && status == 0);
  EXPECT_LE(bytesHeld(), 1U << 20);
}

TEST_F(Cache, ASizeThatIsNoNumberIsNamed) {
  for (const char *size : {"1G", "-1", "99999999999"}) {
    setenv("PRONG_CACHE_MIB", size, 1);
    EXPECT_FAILS(start(),
                 HasSubstr("PRONG_CACHE_MIB must be a whole number of mebibytes, and is '" + std::string(size)));
  }
}

} // namespace
} // namespace prong::test
