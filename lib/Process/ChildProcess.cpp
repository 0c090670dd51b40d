//===- ChildProcess.cpp - Work that may crash or hang ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Process/ChildProcess.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/thread.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace kiln;
using namespace llvm;

using Work = function_ref<Expected<std::string>()>;

static constexpr rlim_t maxGiB = 1, maxSeconds = 8;
static constexpr size_t maxResultMiB = 128;
static constexpr unsigned stackBytes = 256 << 20;

namespace {
/// What the child writes before its result, or its error's message. A host may
/// reap children itself, so the exit status cannot be relied on.
struct ReplyHeader {
  uint64_t size;
  uint64_t isError;
};
} // namespace

//===----------------------------------------------------------------------===//
// The child
//===----------------------------------------------------------------------===//

static void lowerLimit(decltype(RLIMIT_AS) resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

static void reply(Expected<std::string> result) {
  if (result && result->size() > maxResultMiB << 20)
    result = createStringError("its result passes the limit of %zu MiB",
                               maxResultMiB);
  bool isError = !result;
  std::string text =
      isError ? toString(result.takeError()) : std::move(*result);
  ReplyHeader header{text.size(), isError};
  raw_fd_ostream os(STDOUT_FILENO, /*shouldClose=*/false);
  os << StringRef(reinterpret_cast<const char *>(&header), sizeof(header))
     << text;
}

/// However it ends, it runs none of the host's handlers and leaves no core.
[[noreturn]] static void runChild(Work work, int pipe, rlim_t mappedBytes) {
  for (int signal = 1; signal < NSIG; ++signal)
    std::signal(signal, SIG_DFL);
  remove_fatal_error_handler();
  install_fatal_error_handler([](void *, const char *, bool) { _exit(1); });
  prctl(PR_SET_DUMPABLE, 0);
  dup2(pipe, STDOUT_FILENO);
  closefrom(STDERR_FILENO);
  lowerLimit(RLIMIT_AS, mappedBytes + stackBytes + (maxGiB << 30));
  lowerLimit(RLIMIT_CPU, maxSeconds);
  // On this stack, a `catch` of the host's could take a std::bad_alloc.
  thread(std::optional(stackBytes), [&] { reply(work()); }).join();
  _exit(0);
}

//===----------------------------------------------------------------------===//
// The parent
//===----------------------------------------------------------------------===//

/// The limit on memory counts all that the host has mapped.
static Expected<rlim_t> getMappedBytes() {
  constexpr StringLiteral path = "/proc/self/statm";
  auto file = MemoryBuffer::getFileAsStream(path);
  if (!file)
    return createFileError(path, file.getError());
  return std::strtoull((*file)->getBufferStart(), nullptr, 10) * getpagesize();
}

static int64_t getCPUNanoseconds(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0)
    clock_gettime(clock, &time);
  return time.tv_sec * std::nano::den + time.tv_nsec;
}

/// All that `child` writes, or nothing if it stops making progress.
static std::optional<std::string> receive(pid_t child, int pipe) {
  constexpr int patienceMilliseconds = 250;
  std::string bytes;
  std::array<char, 1 << 14> chunk{};
  for (int64_t used = -1;;) {
    pollfd request{pipe, POLLIN, 0};
    int ready = poll(&request, 1, patienceMilliseconds);
    if (ready == 0) {
      int64_t before = std::exchange(used, getCPUNanoseconds(child));
      if (used == before)
        return std::nullopt;
    } else if (ready > 0) {
      ssize_t count = read(pipe, chunk.data(), chunk.size());
      if (count <= 0)
        return bytes;
      bytes.append(chunk.data(), count);
    }
  }
}

static Expected<std::optional<std::string>> forkAndReceive(Work work) {
  Expected<rlim_t> mappedBytes = getMappedBytes();
  if (!mappedBytes)
    return mappedBytes.takeError();
  auto cannotStart = [] {
    return createStringError("cannot start a process: " +
                             errnoAsErrorCode().message());
  };
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return cannotStart();
  scope_exit closeReadEnd([&] { close(ends[0]); });
  pid_t child = fork();
  if (child == 0)
    runChild(work, ends[1], *mappedBytes);
  close(ends[1]);
  if (child < 0)
    return cannotStart();

  std::optional<std::string> bytes = receive(child, ends[0]);
  if (!bytes)
    kill(child, SIGKILL);
  sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  return bytes;
}

Expected<std::string> kiln::runInChildProcess(Work work) {
  // A lock that another thread held at the fork stays locked in the child,
  // which then stalls if it needs it. The next fork finds it free.
  constexpr unsigned maxAttempts = 16;
  std::optional<std::string> received;
  for (unsigned attempt = 0; !received && attempt < maxAttempts; ++attempt)
    if (Error error = forkAndReceive(work).moveInto(received))
      return error;

  std::string bytes = std::move(received).value_or("");
  ReplyHeader header{};
  bytes.copy(reinterpret_cast<char *>(&header), sizeof(header));
  if (bytes.size() != sizeof(header) + header.size)
    return createStringError("it crashed, or took more than %lu GiB or %lu s",
                             maxGiB, maxSeconds);
  bytes.erase(0, sizeof(header));
  if (header.isError)
    return createStringError(bytes);
  return bytes;
}
