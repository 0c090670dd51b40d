//===- ChildProcess.h - Work that may crash or hang -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PROCESS_CHILDPROCESS_H
#define KILN_PROCESS_CHILDPROCESS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <string>

namespace kiln {

/// Runs `work` in a fork of this process, which may take 1 GiB more memory and
/// 8 s of CPU time, and return 128 MiB. A crash, or passing a limit, is an
/// error. The child has no open file and no other thread, so `work` must not
/// use a thread pool. It may be started more than once.
llvm::Expected<std::string>
runInChildProcess(llvm::function_ref<llvm::Expected<std::string>()> work);

} // namespace kiln

#endif // KILN_PROCESS_CHILDPROCESS_H
