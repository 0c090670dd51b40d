//===- Progress.h - Shows a long compilation on the terminal ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TOOLS_KILN_PROGRESS_H
#define KILN_TOOLS_KILN_PROGRESS_H

#include "kiln/Compiler/Request.h"

#include "mlir/IR/Diagnostics.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace kiln::driver {

/// While it lives, and if standard error is a terminal, one line there says
/// each second what is being compiled. A diagnostic erases the line first.
class Progress {
public:
  Progress(mlir::MLIRContext *context, size_t numKernels);
  ~Progress();

private:
  void drawEachSecond(const std::string &subject);
  void erase();

  std::mutex mutex;
  std::condition_variable wake;
  bool isDone = false;
  bool isDrawn = false;
  mlir::ScopedDiagnosticHandler eraser;
  std::thread drawer;
};

template <typename Work>
auto withProgress(mlir::MLIRContext *context, size_t numKernels, Work work) {
  Progress progress(context, numKernels);
  return work();
}

} // namespace kiln::driver

#endif // KILN_TOOLS_KILN_PROGRESS_H
