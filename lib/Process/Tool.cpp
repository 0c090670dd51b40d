//===- Tool.cpp - How a command-line tool ends ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Process/Tool.h"

#include "llvm/Support/WithColor.h"

#include <array>
#include <chrono>
#include <csignal>
#include <thread>
#include <unistd.h>

using namespace kiln;

// The handler reads these, so it takes no lock.
static std::atomic<int> pendingSignal, guardedThreads;
static std::atomic<bool> isEnding;
/// Zero marks a free slot. A child that finds none runs to its end.
static std::array<std::atomic<pid_t>, 1024> children;

static thread_local unsigned guardDepth;

static void dieIfUnguarded() {
  if (pendingSignal == 0 || guardedThreads != 0)
    return;
  std::signal(pendingSignal, SIG_DFL);
  kill(getpid(), pendingSignal);
}

static void interruptGuards() {
  isEnding = true;
  for (pid_t child : children)
    if (child != 0)
      kill(child, SIGTERM);
}

static void onInterrupt(int signal) {
  pendingSignal = signal;
  interruptGuards();
  dieIfUnguarded();
}

static void leaveGuardedCode() {
  --guardedThreads;
  while (isEnding) {
    dieIfUnguarded();
    pause();
  }
}

InterruptGuard::InterruptGuard() {
  if (guardDepth++ != 0)
    return;
  ++guardedThreads;
  if (isEnding)
    leaveGuardedCode();
}

InterruptGuard::~InterruptGuard() {
  if (childSlot)
    *childSlot = 0;
  if (--guardDepth == 0)
    leaveGuardedCode();
}

void InterruptGuard::adopt(pid_t child) {
  for (std::atomic<pid_t> &slot : children) {
    if (pid_t free = 0; slot.compare_exchange_strong(free, child)) {
      childSlot = &slot;
      break;
    }
  }
  if (isEnding)
    kill(child, SIGTERM);
}

void kiln::awaitOtherGuards() {
  using namespace std::chrono;
  interruptGuards();
  // A guarded thread may need a lock that this one holds.
  auto deadline = steady_clock::now() + 5s;
  while (guardedThreads > (guardDepth != 0) && steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

void kiln::handleSignals() {
  // A signal that the caller ignores, as nohup does, stays ignored.
  for (int signal : {SIGHUP, SIGINT, SIGTERM})
    if (std::signal(signal, onInterrupt) == SIG_IGN)
      std::signal(signal, SIG_IGN);

  // Were it only ignored, LLVM would still install its handler for crashes.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
}

int kiln::finishOutput(llvm::StringRef toolName, int status) {
  llvm::outs().flush();
  if (std::error_code error = llvm::outs().error()) {
    llvm::WithColor::error(llvm::errs(), toolName)
        << "cannot write to standard output: " << error.message() << "\n";
    status = 1;
  }
  // A stream that is destroyed with an error reports it as a fatal one.
  llvm::outs().clear_error();
  llvm::errs().clear_error();
  return status;
}
