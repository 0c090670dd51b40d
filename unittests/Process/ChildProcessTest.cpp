//===- ChildProcessTest.cpp - Tests of work in a child --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Process/ChildProcess.h"

#include "../ErrorMatchers.h"
#include "llvm/ADT/ScopeExit.h"

#include <csignal>
#include <sys/mman.h>
#include <sys/resource.h>

using namespace kiln;

TEST(ChildProcess, ReturnsAResultOrAnError) {
  for (const std::string &text : {std::string(), std::string(1 << 20, '\0')})
    EXPECT_EQ(valueOf(runInChildProcess([&] { return text; })), text);
  EXPECT_TRUE(failsWith(
      runInChildProcess([] { return llvm::createStringError("100% bad"); }),
      "100% bad"));
}

TEST(ChildProcess, ACrashRunsNoHandlerOfTheHost) {
  auto *previous = std::signal(SIGSEGV, [](int) {});
  llvm::scope_exit restore([&] { std::signal(SIGSEGV, previous); });
  auto crash = [] { return std::to_string(raise(SIGSEGV)); };
  EXPECT_TRUE(failsWith(runInChildProcess(crash), "crashed"));
}

TEST(ChildProcess, LimitsMemoryAndTime) {
  auto allocate = [] {
    std::string text;
    text.reserve(size_t{3} << 29);
    return text;
  };
  EXPECT_TRUE(failsWith(runInChildProcess(allocate), "more than 1 GiB"));
  auto getSeconds = [] {
    rlimit limit{};
    getrlimit(RLIMIT_CPU, &limit);
    return std::to_string(limit.rlim_max);
  };
  EXPECT_EQ(valueOf(runInChildProcess(getSeconds)), "8");
}

TEST(ChildProcess, StartsAgainAfterAStall) {
  auto *starts =
      static_cast<int *>(mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  auto stallOnce = [&] {
    if (++*starts == 1)
      pause();
    return std::string("done");
  };
  EXPECT_EQ(valueOf(runInChildProcess(stallOnce)), "done");
}

TEST(ChildProcess, SuitsAHostThatIgnoresItsChildren) {
  std::signal(SIGCHLD, SIG_IGN);
  llvm::scope_exit restore([] { std::signal(SIGCHLD, SIG_DFL); });
  EXPECT_EQ(valueOf(runInChildProcess([] { return std::string("x"); })), "x");
}
