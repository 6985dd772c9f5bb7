/* The program on the RISC-V side. It serves the socket that is its standard input, until the host closes it. */
#include "protocol.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef const char *entry(const uint64_t *arguments, const uint32_t *grid, uint64_t first, uint64_t end, void *scratch,
                          void *failure);

static sigjmp_buf rescue;
static volatile sig_atomic_t is_exposed; /* To addresses or code from the host. */
static const char *failure;

static void on_signal(int number) {
  if (is_exposed)
    siglongjmp(rescue, number);
  if (number != SIGINT)
    _exit(1);
}

static void *load(const char *object, size_t bytes) {
  char path[] = "/tmp/prong-riscv-XXXXXX";
  int file = mkstemp(path);
  void *handle = file >= 0 && write(file, object, bytes) == (ssize_t)bytes ? dlopen(path, RTLD_NOW) : NULL;
  failure = handle ? NULL : "the firmware cannot write to /tmp";
  close(file);
  unlink(path);
  return handle;
}

static void *serve(struct riscv_request request, void *payload) {
  void *address = (void *)request.address;
  const uint64_t *words = payload;
  is_exposed = request.command == RISCV_WRITE || request.command == RISCV_READ || request.command == RISCV_LAUNCH;
  switch (request.command) {
  case RISCV_ALLOCATE: return aligned_alloc(256, request.count);
  case RISCV_FREE: free(address); break;
  case RISCV_WRITE: memcpy(address, payload, request.payload_bytes); break;
  case RISCV_READ: fwrite(address, 1, request.count, stdout); break;
  case RISCV_LOAD: return load(payload, request.payload_bytes);
  case RISCV_FIND: return dlsym(address, payload);
  case RISCV_UNLOAD: dlclose(address); break;
  case RISCV_LAUNCH:
    failure = ((entry *)address)(words + 4, (uint32_t[]){words[0], words[1], words[2]}, 0, request.count,
                                 (void *)words[3], NULL);
  }
  return NULL;
}

int main(void) {
  FILE *host = fdopen(STDIN_FILENO, "w");
  for (const int *number = (int[]){SIGSEGV, SIGBUS, SIGILL, SIGINT, 0}; *number; ++number)
    signal(*number, on_signal);
  for (struct riscv_request request; fread(&request, sizeof request, 1, stdin) == 1; fflush(host)) {
    static struct riscv_reply reply;
    char *output = NULL, *payload = calloc(request.payload_bytes + 1, 1);
    if (!payload || fread(payload, 1, request.payload_bytes, stdin) != request.payload_bytes)
      return 1;
    stdout = open_memstream(&output, &reply.output_bytes);
    failure = "";
    int number = sigsetjmp(rescue, 1);
    reply.value = number ? 0 : (uint64_t)serve(request, payload);
    is_exposed = 0;
    failure = number ? strsignal(number) : dlerror() ?: failure ?: "";
    reply.failure_bytes = strlen(failure);
    fclose(stdout);
    fwrite(&reply, sizeof reply, 1, host);
    fwrite(output, 1, reply.output_bytes, host);
    fputs(failure, host);
    free(output);
    free(payload);
  }
}
