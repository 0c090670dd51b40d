//===- Check.h - Comparing a launch's results with a case's -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAUNCH_CHECK_H
#define KILN_LAUNCH_CHECK_H

#include "kiln/Launch/Launch.h"

namespace kiln {

/// Compares each buffer of `done`, a finished launch, with `expectedN.npy`
/// beside the launch file at `path`. One that has no such file must still be as
/// in `initial`. docs/launch-files.md gives the tolerances.
llvm::Error checkResults(const Launch &initial, const Launch &done,
                         llvm::StringRef path);

} // namespace kiln

#endif // KILN_LAUNCH_CHECK_H
