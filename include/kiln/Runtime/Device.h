//===- Device.h - One interface to every GPU driver -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_RUNTIME_DEVICE_H
#define KILN_RUNTIME_DEVICE_H

#include "kiln/Bundle/LaunchPlan.h"
#include "kiln/Chip/Chip.h"

#include <memory>

namespace kiln {

/// A binary that a driver has loaded. It must not outlive its device.
class Module {
public:
  virtual ~Module() = default;

  /// A handle for an entry point, valid as long as the module.
  virtual llvm::Expected<void *> findEntry(const std::string &name) = 0;

  /// Queues a launch on one of the driver's streams, or with null on the
  /// device's queue. It allocates nothing, and threads may call it at once.
  virtual llvm::Error launch(void *entry, const HardwareLaunch &launch,
                             void *stream) = 0;
};

/// A driver's objects that belong to the program which embeds the runtime.
struct HostContext {
  /// A CUcontext, null for the current one; or a ze_context_handle_t.
  void *context = nullptr;
  /// A ze_device_handle_t.
  void *device = nullptr;
  /// CUDA's or HIP's number for a GPU, whose primary context is then used.
  std::optional<int> ordinal = {};
};

/// A GPU. Launches, copies, clears and events join one queue and take effect in
/// order; uploads and downloads wait for that queue. One thread at a time may
/// use it, and finds the driver's current context as it left it.
class Device {
public:
  /// Whether `runtime` is one that `open` takes: "cuda", "hip" or "ze".
  static bool isRuntime(llvm::StringRef runtime);
  /// Loads the runtime's driver and opens its first GPU. With an empty name,
  /// tries each runtime in turn. The error says what is missing. With `host`,
  /// the GPU and the context are that program's.
  static llvm::Expected<std::unique_ptr<Device>>
  open(llvm::StringRef runtime = "", std::optional<HostContext> host = {});

  virtual ~Device() = default;

  /// Such as "NVIDIA H100 80GB HBM3 (cuda, sm_90)".
  llvm::StringRef getDescription() const { return description; }

  unsigned getComputeUnits() const { return computeUnits; }
  /// The best target to compile for, such as sm_90a.
  llvm::Expected<const Chip &> getChip() const;

  /// Zero if the device cannot run such a binary; otherwise more is better.
  virtual unsigned rateBinary(llvm::StringRef chip, BinaryKind kind) const = 0;
  virtual llvm::Expected<std::unique_ptr<Module>>
  load(const Binary &binary) = 0;

  /// Memory aligned to 256 bytes. `size` must not be zero.
  virtual llvm::Expected<uint64_t> allocate(size_t size) = 0;
  virtual void free(uint64_t address) = 0;
  virtual llvm::Error upload(uint64_t address,
                             llvm::ArrayRef<uint8_t> bytes) = 0;
  virtual llvm::Error download(llvm::MutableArrayRef<uint8_t> bytes,
                               uint64_t address) = 0;
  virtual llvm::Error copy(uint64_t to, uint64_t from, size_t size) = 0;
  virtual llvm::Error clear(uint64_t address, size_t size) = 0;

  /// Waits for the queue. After a kernel has faulted or failed an assertion,
  /// this may fail for the rest of the process.
  virtual llvm::Error synchronize() = 0;

  /// Notes the time at which the device reaches a point in the queue.
  using Event = void *;
  virtual llvm::Expected<Event> createEvent() = 0;
  virtual void destroyEvent(Event event) = 0;
  virtual llvm::Error record(Event event) = 0;
  /// The queue must have passed both events.
  virtual llvm::Expected<double> getMilliseconds(Event start, Event end) = 0;

protected:
  std::string description;
  unsigned computeUnits = 1;
};

} // namespace kiln

#endif // KILN_RUNTIME_DEVICE_H
