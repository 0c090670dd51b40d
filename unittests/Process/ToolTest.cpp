//===- ToolTest.cpp - Tests of how a tool ends ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Process/Tool.h"

#include "llvm/Support/Program.h"
#include "gtest/gtest.h"

#include <latch>
#include <thread>

using namespace kiln;
using namespace llvm;

/// Exits with the number of steps that a thread takes once the tool that it
/// waits for has ended: one inside its guard, and one after it.
static void crashBesideARunningTool() {
  std::latch isRunning(1);
  std::atomic<int> steps = 0;
  std::thread([&] {
    {
      InterruptGuard guard;
      sys::ProcessInfo tool = sys::ExecuteNoWait(
          *sys::findProgramByName("sleep"), {"sleep", "60"}, std::nullopt);
      guard.adopt(tool.Pid);
      isRunning.count_down();
      sys::Wait(tool, std::nullopt);
      ++steps;
    }
    ++steps;
  }).detach();
  isRunning.wait();
  awaitOtherGuards();
  _exit(steps);
}

TEST(InterruptGuard, EndsBeforeAnotherThreadsCrashAndGoesNoFurther) {
  EXPECT_EXIT(crashBesideARunningTool(), testing::ExitedWithCode(1), "");
}
