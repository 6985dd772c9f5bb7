// Runs something that may crash or hang in a child process, and gives what it printed and how it ended.
#pragma once

#include "prong/sdk/Error.h"

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <functional>
#include <optional>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace prong::sdk {

using Timeout = std::optional<std::chrono::seconds>;

struct ChildResult {
  std::string output;
  std::string errors;
  /// Its exit status, or none if a signal or the timeout ended it.
  std::optional<int> status;
  /// The same for people: "ended the process with status 3", "crashed: Aborted", "did not answer in 30 s".
  std::string ending;
};

namespace detail {

template <typename Result>
Result orUnavailable(Result result) {
  if (result < 0)
    throw Error::unavailable("cannot run a child process: " + std::generic_category().message(errno));
  return result;
}

/// A child's standard stream. Unlike a pipe, a file in memory never blocks either side.
class ChildStream {
public:
  explicit ChildStream(std::string_view content = {}) : file(orUnavailable(memfd_create("prong", MFD_CLOEXEC))) {
    for (ssize_t done = 0; done < std::ssize(content);)
      done += orUnavailable(pwrite(file, content.data() + done, content.size() - done, done));
  }
  ChildStream(const ChildStream &) = delete;
  ~ChildStream() { close(file); }

  std::string read() const {
    std::string content(orUnavailable(lseek(file, 0, SEEK_END)), '\0');
    content.resize(orUnavailable(pread(file, content.data(), content.size(), 0)));
    return content;
  }

  const int file;
};

inline bool endsInTime(pid_t child, std::chrono::seconds timeout) {
  using namespace std::chrono;
  auto deadline = steady_clock::now() + timeout;
  pollfd process{.fd = static_cast<int>(syscall(SYS_pidfd_open, child, 0)), .events = POLLIN};
  if (process.fd < 0) // It is gone already, or cannot be watched; either way, waitpid has the answer.
    return true;
  int ready = 0;
  for (auto left = deadline - steady_clock::now(); ready <= 0 && left > 0s; left = deadline - steady_clock::now())
    ready = poll(&process, 1, static_cast<int>(ceil<milliseconds>(std::min<nanoseconds>(left, 1h)).count()));
  close(process.fd);
  return ready > 0;
}

} // namespace detail

/// Starts `words[0]`, which is looked for on PATH unless it has a slash. Its standard streams are the given files, or
/// this process's where one is negative. A group of its own gets no signals from the terminal, and is killed as one.
inline pid_t startProgram(const Names &words, std::array<int, 3> streams, bool hasOwnGroup = false) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < 3; ++number)
    if (streams[number] >= 0)
      posix_spawn_file_actions_adddup2(&actions, streams[number], number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, hasOwnGroup ? POSIX_SPAWN_SETPGROUP : 0);
  AbiStorage storage;
  pid_t child = 0;
  int failure = posix_spawnp(&child, words.at(0).c_str(), &actions, &attributes,
                             const_cast<char *const *>(toAbi(words, storage)), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure)
    throw Error::unavailable("cannot run '" + words[0] + "': " + std::generic_category().message(failure));
  return child;
}

struct ConnectedChild {
  pid_t id;
  int socket; ///< The caller closes it.
};

/// Starts a program whose standard input is a socket, and gives the other end.
inline ConnectedChild startConnectedProgram(const Names &words, bool hasOwnGroup = false) {
  std::array<int, 2> ends{};
  detail::orUnavailable(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  try {
    pid_t child = startProgram(words, {ends[1], -1, -1}, hasOwnGroup);
    close(ends[1]);
    return {child, ends[0]};
  } catch (...) {
    close(ends[0]);
    close(ends[1]);
    throw;
  }
}

/// Waits for `child` to end, and kills it after `timeout`. The result has no output.
inline ChildResult awaitChild(pid_t child, Timeout timeout) {
  std::string ending;
  if (timeout && !detail::endsInTime(child, *timeout)) {
    kill(child, SIGKILL);
    ending = "did not answer in " + std::to_string(timeout->count()) + " s";
  }
  int status = 0;
  detail::orUnavailable(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)));
  if (WIFEXITED(status))
    return {.status = WEXITSTATUS(status),
            .ending = "ended the process with status " + std::to_string(WEXITSTATUS(status))};
  return {.ending = ending.empty() ? std::string("crashed: ") + strsignal(WTERMSIG(status)) : ending};
}

namespace detail {

inline ChildResult withOutput(ChildResult result, const ChildStream &output, const ChildStream &errors) {
  result.output = output.read();
  result.errors = errors.read();
  return result;
}

} // namespace detail

/// Runs a program to its end. Any thread may call this.
inline ChildResult runProgram(const Names &words, std::string_view input = {}, Timeout timeout = {}) {
  detail::ChildStream given(input), output, errors;
  pid_t child = startProgram(words, {given.file, output.file, errors.file});
  return detail::withOutput(awaitChild(child, timeout), output, errors);
}

/// Runs `body`, which returns the exit status, in a copy of this process. Only for a program with one thread.
inline ChildResult runForked(const std::function<int()> &body, Timeout timeout = {}) {
  detail::ChildStream output, errors;
  std::fflush(nullptr);
  pid_t child = detail::orUnavailable(fork());
  if (child == 0) {
    [&]() noexcept { // An exception must not unwind into the copy of the caller.
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(output.file, STDOUT_FILENO);
      dup2(errors.file, STDERR_FILENO);
      int status = body();
      std::fflush(nullptr);
      _exit(status);
    }();
  }
  return detail::withOutput(awaitChild(child, timeout), output, errors);
}

} // namespace prong::sdk
