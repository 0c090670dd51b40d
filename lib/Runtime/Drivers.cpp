//===- Drivers.cpp - What the vendors' runtimes share ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Drivers.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>

using namespace kiln;
using namespace llvm;

/// The paths of the process's libraries, in the order in which they were
/// loaded.
static std::vector<std::string> getLoadedLibraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *list) {
        static_cast<decltype(paths) *>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

/// A library's name without its version, and without the hash that a Python
/// wheel adds to its own copy: "libx" for "lib/libx-3f9a1c07.so.6".
static StringRef getLibraryStem(StringRef path) {
  auto [stem, hash] = sys::path::filename(path).split(".so").first.split('-');
  return all_of(hash, isHexDigit) ? stem : path;
}

// Not llvm::sys::DynamicLibrary, which makes the driver's symbols global; some
// drivers hold an LLVM of their own.
Expected<DriverLibrary> DriverLibrary::open(ArrayRef<const char *> names) {
  // The host's streams and memory mean nothing to a second copy.
  for (const std::string &path : getLoadedLibraries())
    if (getLibraryStem(path) == getLibraryStem(names.front()))
      if (void *handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD))
        return DriverLibrary(handle);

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
