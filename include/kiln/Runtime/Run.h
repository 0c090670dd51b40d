//===- Run.h - Running and timing a launch on a GPU -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_RUNTIME_RUN_H
#define KILN_RUNTIME_RUN_H

#include "kiln/Bundle/Family.h"
#include "kiln/Launch/Launch.h"
#include "kiln/Runtime/Device.h"

namespace kiln {

/// The members that `device` runs, but for those that another with code for a
/// closer chip stands in for. If there is none, the error says what to compile.
llvm::Expected<std::vector<const Family::Member *>>
selectMembers(const Device &device, const Bundle &bundle, const Family &family);

/// A kernel whose best binary for a device is loaded there. It must not outlive
/// the device or the bundle.
class LoadedKernel {
public:
  static llvm::Expected<LoadedKernel> load(Device &device, const Bundle &bundle,
                                           const Kernel &kernel);

  /// Loads `members`, and each binary only once. The result has a place for
  /// each of the bundle's kernels.
  static llvm::Expected<std::vector<std::optional<LoadedKernel>>>
  loadAll(Device &device, const Bundle &bundle,
          llvm::ArrayRef<const Family::Member *> members);

  const KernelTarget &getTarget() const { return *target; }

  /// Calls `visit` for each hardware launch of a call, as `planLaunch` does.
  llvm::Error
  plan(LaunchRequest request,
       llvm::function_ref<llvm::Error(const HardwareLaunch &)> visit) const;

  /// Queues a call whose addresses are the device's, as `Module::launch` does.
  llvm::Error launch(const LaunchRequest &request,
                     void *stream = nullptr) const;

private:
  /// For each of a bundle's binaries, null until it is loaded.
  using Modules = std::vector<std::shared_ptr<Module>>;

  LoadedKernel() = default;
  static llvm::Expected<LoadedKernel> load(Device &device, const Bundle &bundle,
                                           const Kernel &kernel,
                                           Modules &modules);

  const Kernel *kernel = nullptr;
  const KernelTarget *target = nullptr;
  std::shared_ptr<Module> module;
  /// For each of the target's variants.
  std::vector<void *> entries;
  unsigned computeUnits = 1;
};

/// Copies the buffers to the device, runs the kernel, and copies them back.
llvm::Error runLaunch(Device &device, const Bundle &bundle,
                      const Kernel &kernel, Launch &launch);

struct Timing {
  double medianMs;
  double minMs;
  double maxMs;
  unsigned samples;
};

/// Times the kernel by device events, after a warm-up, with the cache flushed
/// before each launch. Every launch finds the buffers as `launch` has them.
llvm::Expected<Timing> benchmarkLaunch(Device &device, const Bundle &bundle,
                                       const Kernel &kernel,
                                       const Launch &launch);

/// The object that `--bench` prints.
llvm::json::Object toJSON(const Timing &timing);

} // namespace kiln

#endif // KILN_RUNTIME_RUN_H
