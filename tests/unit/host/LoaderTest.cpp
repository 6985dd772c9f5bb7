#include "tests/unit/host/HostFixture.h"

#include <elf.h>

namespace prong::test {
namespace {

using Loader = HostFixture;

TEST_F(Loader, LoadsOnlyWhatAJobNeeds) {
  std::string backend = write("backend.so", readAll(library("mock")));
  std::string runtime = write("runtime.so", readAll(library("mock")));
  start("[plugins.backend]\nlibrary = 'backend.so'\ntargets = ['mock']\n"
        "[plugins.runtime]\nlibrary = 'runtime.so'\nruns = ['mock-code']\n");
  prong_host_get_registry(host.get());
  EXPECT_FALSE(isMapped(backend));
  compile({});
  EXPECT_TRUE(isMapped(backend));
  EXPECT_FALSE(isMapped(runtime));
  EXPECT_EQ(describe("mock").target.arch, "m2");
  EXPECT_TRUE(isMapped(runtime));
}

TEST_F(Loader, EachBadLibraryHasItsOwnMessage) {
  std::string good = readAll(library("mock")), otherCpu = good;
  otherCpu[offsetof(Elf64_Ehdr, e_machine)] = EM_SPARCV9;
  for (const auto &[path, message] : std::initializer_list<std::pair<std::string, const char *>>{
           {"absent.so", "does not exist"},
           {".", "is not a regular file"},
           {write("empty.so", ""), "is not an ELF shared library"},
           {write("text.so", std::string(100, 'x')), "is not an ELF shared library"},
           {write("stub.so", good.substr(0, 20)), "is truncated"},
           {write("cut.so", good.substr(0, 8192)), "is truncated"},
           {write("sparc.so", otherCpu), "is built for another CPU"},
           {library("needy"), "libtest_dependency.so: cannot open shared object file"},
           {library("foreign"), "does not export prong_plugin_entry"}}) {
    start(mockEntry(path));
    EXPECT_FAILS(describe(), AllOf(HasSubstr("plugins.toml:2:11: error"), HasSubstr(message), HasSubstr("note: ")));
  }
}

TEST_F(Loader, EachBrokenContractHasItsOwnMessage) {
  for (auto [how, message] : std::initializer_list<std::pair<const char *, const char *>>{
           {"newer", "plugin 'broken' needs ABI 2 to 3, and this Prong offers 1"},
           {"null", "fault in plugin 'broken': prong_plugin_entry returned null"},
           {"small-plugin", "its prong_plugin table is too small"},
           {"small-backend", "its prong.backend/1 table is too small"},
           {"no-interface", "lists 'broken' in 'targets', and its library offers none"},
           {"create", "error: no licence"},
           {"throw", "an exception crossed the ABI"},
           {"null-answer", "without a valid answer: it is null"},
           {"no-answer", "without a valid answer: it gave none"}}) {
    setenv("BROKEN", how, 1);
    start(mockEntry() + "[plugins.broken]\ntargets = ['broken']\nlibrary = '" + library("broken") + "'");
    Failure failure = failureOf([&] { describe("broken:b1"); });
    EXPECT_THAT(failure.what(), AllOf(HasSubstr(message), Not(HasSubstr("beyond the size"))));
    EXPECT_EQ(failure.cause.plugin, "broken");
    EXPECT_EQ(describe().binary, "mock-code");
  }
}

TEST_F(Loader, ChecksTheLibraryAgainstItsEntry) {
  start("[plugins.mock]\nlibrary = '" + library("mock") + "'\ntargets = ['mock']\nruns = ['other-code']");
  EXPECT_FAILS(describe(), HasSubstr(":4:8: error: plugin 'mock' lists 'other-code' in 'runs', and its library offers "
                                     "'mock-code'"));
}

} // namespace
} // namespace prong::test
