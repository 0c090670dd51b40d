//===- Drivers.cpp - What the vendors' runtimes share ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Drivers.h"

#include "kiln/Bundle/Errors.h"

#include <dlfcn.h>

using namespace kiln;
using namespace llvm;

// Not llvm::sys::DynamicLibrary, which makes the driver's symbols global; some
// drivers hold an LLVM of their own.
Expected<DriverLibrary> DriverLibrary::open(ArrayRef<const char *> names) {
  std::string cause;
  for (const char *name : names) {
    if (void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL))
      return DriverLibrary(handle);
    cause = dlerror();
  }
  return makeError("no driver ({0})", cause);
}

void *DriverLibrary::lookup(const char *name) const {
  return dlsym(handle, name);
}

Error DriverLibrary::checkComplete() const {
  if (missing)
    return makeError("the driver is too old: it lacks {0}", missing);
  return Error::success();
}

SmallVector<void *, 512> kiln::getParamPointers(const HardwareLaunch &launch) {
  SmallVector<void *, 512> pointers;
  for (HardwareLaunch::Slot slot : launch.slots)
    pointers.push_back(&launch.paramBytes[slot.offset]);
  return pointers;
}

Error kiln::appendLog(Error error, StringRef log) {
  if (log.trim().empty())
    return error;
  return makeError("{0}\n{1}", toString(std::move(error)), log.trim());
}
