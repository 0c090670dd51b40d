//===- Drivers.h - What the vendors' runtimes share -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_RUNTIME_DRIVERS_H
#define KILN_LIB_RUNTIME_DRIVERS_H

#include "kiln/Runtime/Device.h"

namespace kiln {

llvm::Expected<std::unique_ptr<Device>>
openCUDADevice(std::optional<HostContext> host);
llvm::Expected<std::unique_ptr<Device>>
openHIPDevice(std::optional<HostContext> host);
llvm::Expected<std::unique_ptr<Device>>
openLevelZeroDevice(std::optional<HostContext> host);

/// A driver's shared library. It is never unloaded, as drivers start threads.
class DriverLibrary {
public:
  /// Takes the copy that the process has loaded, whatever its version. Without
  /// one, opens the first of `names` that the dynamic linker finds.
  static llvm::Expected<DriverLibrary> open(llvm::ArrayRef<const char *> names);

  /// Sets `function` to null if the driver lacks it.
  template <typename F>
  void bindOptional(F *&function, const char *name) {
    function = reinterpret_cast<F *>(lookup(name));
  }

  template <typename F>
  void bind(F *&function, const char *name) {
    bindOptional(function, name);
    if (!function)
      missing = name;
  }

  /// Fails if the driver lacks a function that was given to `bind`.
  llvm::Error checkComplete() const;

private:
  explicit DriverLibrary(void *handle) : handle(handle) {}
  void *lookup(const char *name) const;

  void *handle;
  const char *missing = nullptr;
};

/// For lists of functions that a vendor's header declares. That header may
/// rename one by a macro, which these expand before they use the name.
#define KILN_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
#define KILN_BIND_FUNCTION(name) library->bind(api.name, KILN_QUOTE(name));
#define KILN_QUOTE(name) #name

/// Adds what the driver's compiler wrote, if anything, to an error.
llvm::Error appendLog(llvm::Error error, llvm::StringRef log);

/// The address of each parameter, which is how drivers take them.
llvm::SmallVector<void *, 512> getParamPointers(const HardwareLaunch &launch);

/// Drivers give device addresses the type of host pointers.
inline void *toPointer(uint64_t address) {
  return llvm::bit_cast<void *>(address);
}

} // namespace kiln

#endif // KILN_LIB_RUNTIME_DRIVERS_H
