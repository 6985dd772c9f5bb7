// The driver: a RISC-V board, which is firmware.c under QEMU. It has one queue, and a command has ended on return.
#pragma once

#include "protocol.h"

#include <prong/sdk/ChildProcess.h>

#include <map>
#include <mutex>

class Board {
public:
  struct Reply {
    uint64_t value;
    std::string output, failure;
  };

  /// As with hardware, all instances of the plugin share the board, and its memory lasts as long as the process.
  static Board &open(const prong::sdk::Names &command) {
    static std::mutex mutex;
    static auto &boards = *new std::map<std::pair<pid_t, prong::sdk::Names>, Board>;
    std::scoped_lock lock(mutex);
    return boards.try_emplace({getpid(), command}, command).first->second;
  }

  explicit Board(const prong::sdk::Names &command) try : socket(prong::sdk::startConnectedProgram(command).socket) {
  } catch (prong::sdk::Error &rethrown) {
    rethrown.note = "install qemu-user, or set the plugin's option 'qemu'";
  }

  /// Throws if the command fails, unless it is a launch.
  Reply call(riscv_command command, uint64_t address, uint64_t count = 0, std::span<const std::byte> payload = {}) {
    if (getpid() != owner)
      throw prong::sdk::Error::unavailable("this RISC-V board belongs to the process that forked this one");
    std::scoped_lock lock(mutex);
    riscv_request request{command, address, count, payload.size()};
    transfer(send, reinterpret_cast<const char *>(&request), sizeof request);
    transfer(send, payload.data(), payload.size());
    riscv_reply header;
    transfer(recv, reinterpret_cast<char *>(&header), sizeof header);
    Reply reply{header.value, std::string(header.output_bytes, 0), std::string(header.failure_bytes, 0)};
    for (std::string *text : {&reply.output, &reply.failure})
      transfer(recv, text->data(), text->size());
    if (command != RISCV_LAUNCH && !reply.failure.empty())
      throw prong::sdk::Error::badInput("the RISC-V board refused a command: " + reply.failure);
    return reply;
  }

private:
  void transfer(auto function, auto *bytes, size_t size) const {
    for (ssize_t done; size > 0; bytes += done, size -= done)
      if ((done = TEMP_FAILURE_RETRY(function(socket, bytes, size, MSG_NOSIGNAL))) <= 0)
        throw prong::sdk::Error::pluginFault("the RISC-V board has stopped");
  }

  const pid_t owner = getpid();
  std::mutex mutex;
  int socket;
};
