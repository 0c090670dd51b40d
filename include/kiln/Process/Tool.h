//===- Tool.h - How a command-line tool ends --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PROCESS_TOOL_H
#define KILN_PROCESS_TOOL_H

#include "llvm/ADT/StringRef.h"

#include <atomic>
#include <sys/types.h>

namespace kiln {

/// Makes SIGHUP, SIGINT and SIGTERM wait for each `InterruptGuard`, and a write
/// past the file-size limit fail like any other. A tool calls this first. The
/// libraries never do, since signals belong to their host.
void handleSignals();

/// Flushes standard output. Returns `status`, or 1 after a message if some of
/// that output was lost.
int finishOutput(llvm::StringRef toolName, int status);

/// For a thread that has crashed: interrupts the other threads' guards, and
/// gives them a few seconds to end.
void awaitOtherGuards();

/// Lets a scope remove its temporary files before an interrupt, or a crash in
/// another thread, ends the process. After either, a thread gets no further
/// than the start or the end of its outermost guard.
class InterruptGuard {
public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard &) = delete;
  InterruptGuard &operator=(const InterruptGuard &) = delete;
  ~InterruptGuard();

  /// Has an interrupt terminate `child`, which the scope waits for. A guard
  /// adopts at most one.
  void adopt(pid_t child);

private:
  std::atomic<pid_t> *childSlot = nullptr;
};

} // namespace kiln

#endif // KILN_PROCESS_TOOL_H
