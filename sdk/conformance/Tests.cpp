#include "sdk/conformance/Tests.h"

#include "prong/sdk/ChildProcess.h"

#include <nlohmann/json.hpp>

#include <array>
#include <iomanip>
#include <sstream>

namespace prong::conformance {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::array kVerdicts = {Verdict::Passed, Verdict::Failed, Verdict::Unsupported};

/// What a child says of one test, in memory that it shares, since a plugin may print anything or end the process.
struct Outcome {
  bool isKnown;
  Verdict verdict;
  double seconds;
  std::array<char, 2048> message;
};

class SharedOutcomes : public std::span<Outcome> {
public:
  explicit SharedOutcomes(size_t count) : span(allocate(count), count) {}
  SharedOutcomes(const SharedOutcomes &) = delete;
  ~SharedOutcomes() { munmap(data(), size_bytes()); }

private:
  static Outcome *allocate(size_t count) {
    void *memory = mmap(nullptr, count * sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      throw std::bad_alloc();
    return static_cast<Outcome *>(memory);
  }
};

Outcome attempt(const Test &test) {
  Clock::time_point start = Clock::now();
  Outcome outcome{.isKnown = true, .verdict = Verdict::Failed};
  std::string message;
  try {
    message = test.body();
    outcome.verdict = Verdict::Passed;
  } catch (const Unsupported &excuse) {
    message = excuse.what();
    outcome.verdict = Verdict::Unsupported;
  } catch (const std::exception &failure) {
    message = failure.what();
  } catch (...) {
    message = "an exception crossed the ABI";
  }
  message.copy(outcome.message.data(), outcome.message.size() - 1);
  outcome.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return outcome;
}

/// Returns how many of the tests now have their verdict, which is at least one.
size_t runInOneChild(std::span<Test> tests, std::chrono::seconds timeout) {
  SharedOutcomes outcomes(tests.size());
  auto runAll = [&] {
    for (size_t i = 0; i < tests.size() && (i == 0 || outcomes[i - 1].verdict != Verdict::Failed); ++i)
      outcomes[i] = attempt(tests[i]);
    return 0;
  };
  Clock::time_point start = Clock::now();
  sdk::ChildResult child = sdk::runForked(runAll, timeout);
  Clock::duration taken = Clock::now() - start;

  size_t done = 0;
  for (; done < tests.size() && outcomes[done].isKnown; ++done) {
    tests[done].verdict = outcomes[done].verdict;
    tests[done].message = outcomes[done].message.data();
    tests[done].seconds = outcomes[done].seconds;
  }
  // A test that ran out of time gets the whole of it in the next child, unless it had that here.
  if (done == tests.size() || (done > 0 && (tests[done - 1].verdict == Verdict::Failed || taken >= timeout)))
    return done;
  constexpr size_t lastWords = 1000;
  std::string said = child.errors.substr(child.errors.size() - std::min(child.errors.size(), lastWords));
  said.erase(said.find_last_not_of('\n') + 1);
  tests[done].message = "the plugin " + child.ending + (said.empty() ? "" : "\n" + said);
  tests[done].seconds = std::chrono::duration<double>(taken).count();
  return done + 1;
}

/// XML allows few control characters, and a message need not be UTF-8.
std::string escape(std::string_view text) {
  using Json = nlohmann::json;
  std::string escaped;
  for (unsigned char letter :
       Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>()) {
    if (std::string_view("<>&\"\n").find(static_cast<char>(letter)) != std::string_view::npos)
      escaped += "&#" + std::to_string(letter) + ";";
    else
      escaped += letter < ' ' ? '?' : static_cast<char>(letter);
  }
  return escaped;
}

} // namespace

void runTests(std::span<Test> tests, size_t perProcess, std::chrono::seconds timeout, std::ostream &progress) {
  while (!tests.empty()) {
    size_t done = runInOneChild(tests.first(std::min(perProcess, tests.size())), timeout);
    for (const Test &test : tests.first(done))
      progress << ".Fu"[static_cast<int>(test.verdict)];
    progress.flush();
    tests = tests.subspan(done);
  }
}

void printReport(const std::vector<Group> &groups, bool isVerbose, std::ostream &out) {
  Group total{"total"};
  size_t width = total.name.size();
  for (const Group &group : groups) {
    width = std::max(width, group.name.size());
    total.tests.insert(total.tests.end(), group.tests.begin(), group.tests.end());
    for (const Test &test : group.tests)
      if (test.verdict == Verdict::Failed || (isVerbose && test.verdict == Verdict::Unsupported))
        out << (test.verdict == Verdict::Failed ? "\nFAILED " : "\nunsupported ") << group.name << ", " << test.name
            << "\n  " << test.message << '\n';
  }
  auto printRow = [&](const Group &group) {
    out << std::left << std::setw(static_cast<int>(width)) << group.name << std::right;
    for (Verdict verdict : kVerdicts)
      out << std::setw(13) << group.count(verdict);
    out << '\n';
  };
  out << '\n' << std::string(width, ' ') << "       passed       failed  unsupported\n";
  std::ranges::for_each(groups, printRow);
  printRow(total);
}

std::string formatJUnit(const std::vector<Group> &groups) {
  std::ostringstream xml;
  xml << std::fixed << std::setprecision(3) << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const Group &group : groups) {
    xml << "  <testsuite name=\"" << escape(group.name) << "\" tests=\"" << group.tests.size() << "\" failures=\""
        << group.count(Verdict::Failed) << "\" errors=\"0\" skipped=\"" << group.count(Verdict::Unsupported) << "\">\n";
    for (const Test &test : group.tests) {
      xml << "    <testcase classname=\"" << escape(group.name) << "\" name=\"" << escape(test.name) << "\" time=\""
          << test.seconds << "\">";
      if (test.verdict != Verdict::Passed)
        xml << (test.verdict == Verdict::Failed ? "<failure" : "<skipped") << " message=\"" << escape(test.message)
            << "\"/>";
      xml << "</testcase>\n";
    }
    xml << "  </testsuite>\n";
  }
  return xml.str() + "</testsuites>\n";
}

} // namespace prong::conformance
