//===- Progress.cpp - Shows a long compilation on the terminal ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Progress.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

using namespace kiln::driver;
using namespace std::chrono;

static constexpr llvm::StringLiteral eraseLine = "\r\x1b[K";

Progress::Progress(mlir::MLIRContext *context, size_t numKernels)
    : eraser(context, [this](mlir::Diagnostic &) {
        erase();
        // The next handler prints it.
        return mlir::failure();
      }) {
  // A terminal that has no colours cannot erase either.
  if (numKernels == 0 || !llvm::sys::Process::StandardErrHasColors())
    return;
  drawer = std::thread(
      &Progress::drawEachSecond, this,
      llvm::formatv("{0} kernel{1}", numKernels, numKernels == 1 ? "" : "s")
          .str());
}

Progress::~Progress() {
  if (!drawer.joinable())
    return;
  {
    std::lock_guard lock(mutex);
    isDone = true;
  }
  wake.notify_one();
  drawer.join();
  erase();
}

void Progress::drawEachSecond(const std::string &subject) {
  auto start = steady_clock::now();
  std::unique_lock lock(mutex);
  while (!isDone) {
    if (wake.wait_for(lock, seconds(1)) != std::cv_status::timeout)
      continue;
    auto elapsed = duration_cast<seconds>(steady_clock::now() - start);
    llvm::errs() << eraseLine << "kiln: " << elapsed.count() << " s, compiling "
                 << subject;
    isDrawn = true;
  }
}

void Progress::erase() {
  std::lock_guard lock(mutex);
  if (std::exchange(isDrawn, false))
    llvm::errs() << eraseLine;
  // This starts the second anew, which leaves a diagnostic time to print.
  wake.notify_one();
}
