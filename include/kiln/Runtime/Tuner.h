//===- Tuner.h - Choosing among a bundle's candidates -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_RUNTIME_TUNER_H
#define KILN_RUNTIME_TUNER_H

#include "kiln/Runtime/Run.h"

#include <map>

namespace kiln {

/// Times the candidates that a bundle holds for a kernel, and keeps the
/// fastest.
class Tuner {
public:
  /// Reports each step as a line on `progress`.
  Tuner(const Bundle &bundle, llvm::raw_ostream &progress)
      : bundle(bundle), progress(progress) {}

  /// Runs `launch` with each candidate of `kernel` that suits `device`. One is
  /// dropped if it cannot be launched, or if its results differ from the
  /// first's by more than rounding. The first's results are left in `launch`.
  llvm::Error measure(Device &device, const Kernel &kernel, Launch &launch);

  /// The bundle with one target for each kernel and chip that was measured: the
  /// one that took least time over all launches.
  Bundle keepFastest() const;

private:
  const Bundle &bundle;
  llvm::raw_ostream &progress;
  /// Infinite for a candidate that was dropped.
  std::map<const KernelTarget *, double> totalMs;
};

} // namespace kiln

#endif // KILN_RUNTIME_TUNER_H
