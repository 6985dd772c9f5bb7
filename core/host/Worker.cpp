#include "core/host/Worker.h"

#include "core/host/Errors.h"
#include "core/host/Library.h"
#include "prong/prong.h"
#include "prong/sdk/ChildProcess.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <thread>
#include <utility>

namespace prong::host {

using namespace std::chrono;

Channel::~Channel() { close(socket); }

Channel Channel::toParent() {
  if (isfdtype(STDIN_FILENO, S_IFSOCK) != 1)
    throw Error::badInput(PRONG_SERVE_ARGUMENT " is only for the child processes that Prong starts itself");
  // Plugins, and the tools that they run, must not read the socket.
  int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  Channel nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  dup2(nothing.socket, STDIN_FILENO);
  std::thread([socket] {
    pollfd parent{.fd = socket, .events = POLLRDHUP};
    TEMP_FAILURE_RETRY(poll(&parent, 1, -1));
    kill(-getpid(), SIGKILL);
  }).detach();
  return Channel(socket);
}

template <typename Step>
bool Channel::transfer(size_t bytes, short event, Deadline deadline, Step step) const {
  for (size_t done = 0; done < bytes;) {
    if (ssize_t moved = step(done); moved > 0) {
      done += moved;
      continue;
    } else if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
      return false;
    }
    nanoseconds left = std::min<nanoseconds>(deadline - steady_clock::now(), 1h);
    if (left <= 0s)
      return false;
    pollfd wanted{.fd = socket, .events = event};
    poll(&wanted, 1, static_cast<int>(ceil<milliseconds>(left).count()));
  }
  return true;
}

bool Channel::send(std::string_view message, Deadline deadline) const {
  uint64_t size = message.size();
  std::string bytes = std::string(reinterpret_cast<const char *>(&size), sizeof size).append(message);
  return transfer(bytes.size(), POLLOUT, deadline, [&](size_t done) {
    return ::send(socket, &bytes[done], bytes.size() - done, MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

std::optional<std::string> Channel::receive(Deadline deadline) const {
  constexpr uint64_t maxMessageBytes = uint64_t{1} << 32;
  auto fill = [&](void *place, size_t bytes) {
    return transfer(bytes, POLLIN, deadline, [&](size_t done) {
      return recv(socket, static_cast<char *>(place) + done, bytes - done, MSG_DONTWAIT);
    });
  };
  uint64_t size = 0;
  if (!fill(&size, sizeof size) || size > maxMessageBytes)
    return std::nullopt;
  std::string message(size, '\0');
  return fill(message.data(), size) ? std::optional(std::move(message)) : std::nullopt;
}

bool Channel::isIdle() const {
  pollfd wanted{.fd = socket, .events = POLLIN};
  return poll(&wanted, 1, 0) == 0;
}

Worker::Worker() : parent(getpid()) {
  auto [id, socket] = sdk::startConnectedProgram({commandPath(), PRONG_SERVE_ARGUMENT}, /*hasOwnGroup=*/true);
  child = id;
  channel.emplace(socket);
}

Worker::~Worker() {
  if (child && isOurs())
    finish();
}

bool Worker::isOurs() const { return parent == getpid(); }

std::string Worker::finish() {
  // A process that is already dying keeps its own cause.
  kill(-child, SIGKILL);
  try {
    return sdk::awaitChild(std::exchange(child, 0), {}).ending;
  } catch (const Error &) { // The program ignores SIGCHLD, or collects every child itself.
    return "crashed";
  }
}

} // namespace prong::host
