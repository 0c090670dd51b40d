//===- ResidentLaunch.h - A launch's buffers on a device --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_RUNTIME_RESIDENTLAUNCH_H
#define KILN_RUNTIME_RESIDENTLAUNCH_H

#include "kiln/Runtime/Run.h"

namespace kiln {

/// One launch's stay on a device, and all that it holds there. Each buffer is
/// an allocation of its exact size, so sanitizers see overruns.
class ResidentLaunch {
public:
  explicit ResidentLaunch(Device &device) : device(device) {}
  ResidentLaunch(const ResidentLaunch &) = delete;
  ~ResidentLaunch();

  /// Copies the buffers to the device. `launch` must outlive this.
  llvm::Error upload(const Launch &launch);

  /// Also keeps a second copy there, from which each run restores them.
  llvm::Error uploadForManyRuns(const Launch &launch);

  /// Runs `kernel` once, and waits for it.
  llvm::Error run(LoadedKernel &kernel);

  /// Times `kernel` by device events, after a warm-up, with the cache flushed
  /// before each launch.
  llvm::Expected<Timing> time(LoadedKernel &kernel);

  /// Copies back the launch's buffer number `index`.
  llvm::Error download(unsigned index, Buffer &buffer);
  /// Copies back every buffer.
  llvm::Error download(Launch &results);

private:
  llvm::Expected<uint64_t> allocate(size_t size);
  llvm::Error restore();

  /// The times of `count` launches, in ascending order.
  llvm::Expected<std::vector<double>> sample(LoadedKernel &kernel,
                                             unsigned count);

  Device &device;
  const Launch *launch = nullptr;
  /// The buffers come first.
  std::vector<uint64_t> allocations;
  std::vector<uint64_t> originals;
  uint64_t scratch = 0;
  std::vector<Device::Event> events;
  std::vector<ArgumentValue> values;
  LaunchRequest request;
};

} // namespace kiln

#endif // KILN_RUNTIME_RESIDENTLAUNCH_H
