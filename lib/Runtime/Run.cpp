//===- Run.cpp - Running and timing a launch on a GPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Runtime/Run.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/StringExtras.h"

#include <cstdio>
#include <map>

using namespace kiln;
using namespace llvm;

Expected<LoadedKernel> LoadedKernel::load(Device &device, const Bundle &bundle,
                                          const Kernel &kernel) {
  std::multimap<unsigned, std::pair<const KernelTarget *, const Binary *>,
                std::greater<>>
      candidates;
  SmallVector<std::string> unfit;
  auto describe = [](const Binary &binary) {
    return binary.chip + " " + stringifyBinaryKind(binary.kind).str();
  };
  for (const KernelTarget &target : kernel.targets) {
    for (unsigned index : target.binaries) {
      const Binary &binary = bundle.binaries[index];
      if (unsigned rating = device.rateBinary(binary.chip, binary.kind))
        candidates.insert({rating, {&target, &binary}});
      else
        unfit.push_back(describe(binary));
    }
  }
  if (candidates.empty()) {
    Expected<const Chip &> chip = device.getChip();
    if (!chip)
      return chip.takeError();
    return makeError(
        "no binary fits {0}: the bundle has {1}; compile with --target {2}",
        device.getDescription(), unfit.empty() ? "none" : join(unfit, ", "),
        chip->name);
  }

  // A driver may reject machine code from a newer toolchain, and still compile
  // the portable form.
  SmallVector<std::string> causes;
  for (auto [target, binary] : make_second_range(candidates)) {
    Expected<std::unique_ptr<Module>> module = device.load(*binary);
    if (module)
      return LoadedKernel(kernel, *target, std::move(*module));
    causes.push_back("cannot load the " + describe(*binary) + ": " +
                     toString(module.takeError()));
  }
  return createStringError(join(causes, "\n"));
}

Error LoadedKernel::launch(const LaunchRequest &request) {
  return planLaunch(
      kernel->arguments, target->variants, request,
      [&](const HardwareLaunch &launch) { return module->launch(launch); });
}

namespace {
/// One launch's stay on a device, and all that it holds there.
class Execution {
public:
  explicit Execution(Device &device) : device(device) {}
  Execution(const Execution &) = delete;
  ~Execution();

  /// Loads the kernel, copies the buffers, and runs once.
  Error start(const Bundle &bundle, const Kernel &kernel, const Launch &launch);
  Error download(Launch &launch);
  Expected<Timing> benchmark();

private:
  Expected<uint64_t> allocate(size_t size);
  /// The time of each of `count` launches, with `scratch` cleared before each.
  Expected<std::vector<double>> sample(unsigned count, uint64_t scratch);

  Device &device;
  std::optional<LoadedKernel> loaded;
  /// The buffers come first.
  std::vector<uint64_t> allocations;
  std::vector<Device::Event> events;
  std::vector<ArgumentValue> values;
  LaunchRequest request;
};
} // namespace

/// Clearing this much pushes the buffers out of any L2 cache.
static constexpr size_t scratchBytes = size_t(256) << 20;

Execution::~Execution() {
  // After a failure, earlier work may still be using the memory.
  consumeError(device.synchronize());
  // Drivers write what kernels print to C's standard output.
  std::fflush(stdout);
  for (Device::Event event : events)
    device.destroyEvent(event);
  for (uint64_t address : allocations)
    device.free(address);
}

Expected<uint64_t> Execution::allocate(size_t size) {
  Expected<uint64_t> address = device.allocate(std::max<size_t>(size, 1));
  if (!address)
    return addPlace("cannot allocate " + Twine(size) + " bytes",
                    address.takeError());
  return allocations.emplace_back(*address);
}

Error Execution::start(const Bundle &bundle, const Kernel &kernel,
                       const Launch &launch) {
  if (Error error = LoadedKernel::load(device, bundle, kernel).moveInto(loaded))
    return error;
  for (const Buffer &buffer : launch.buffers) {
    Expected<uint64_t> address = allocate(buffer.getBytes().size());
    if (!address)
      return address.takeError();
    if (buffer.getCount() != 0)
      if (Error error = device.upload(*address, buffer.getBytes()))
        return error;
  }
  values = launch.getValues(allocations);
  request = {launch.grid, launch.block, values};
  if (Error error = loaded->launch(request))
    return error;
  return device.synchronize();
}

Error Execution::download(Launch &launch) {
  for (auto [buffer, address] : zip(launch.buffers, allocations))
    if (buffer.getCount() != 0)
      if (Error error = device.download(buffer.getBytes(), address))
        return error;
  return Error::success();
}

Expected<std::vector<double>> Execution::sample(unsigned count,
                                                uint64_t scratch) {
  while (events.size() < 2 * size_t(count)) {
    Expected<Device::Event> event = device.createEvent();
    if (!event)
      return event.takeError();
    events.push_back(*event);
  }
  // The host queues a launch while the device is still clearing, so the cost of
  // queueing is not timed.
  for (size_t i = 0; i < count; ++i) {
    if (Error error = device.clear(scratch, scratchBytes))
      return error;
    if (Error error = device.record(events[2 * i]))
      return error;
    if (Error error = loaded->launch(request))
      return error;
    if (Error error = device.record(events[2 * i + 1]))
      return error;
  }
  if (Error error = device.synchronize())
    return error;
  std::vector<double> times(count);
  for (auto [i, time] : enumerate(times))
    if (Error error = device.getMilliseconds(events[2 * i], events[2 * i + 1])
                          .moveInto(time))
      return error;
  sort(times);
  return times;
}

Expected<Timing> Execution::benchmark() {
  constexpr double warmUpMs = 25, sampleMs = 100;
  constexpr double minSamples = 5, maxSamples = 101;
  Expected<uint64_t> scratch = allocate(scratchBytes);
  if (!scratch)
    return scratch.takeError();

  // Each round sizes the next: a first estimate, the warm-up, the measurement.
  Expected<std::vector<double>> times = sample(1, *scratch);
  for (double budgetMs : {warmUpMs, sampleMs}) {
    if (!times)
      return times.takeError();
    double count =
        budgetMs / std::max(times->front(), budgetMs / maxSamples / 2);
    times = sample(
        static_cast<unsigned>(std::clamp(count, minSamples, maxSamples)) | 1,
        *scratch);
  }
  if (!times)
    return times.takeError();
  return Timing{(*times)[times->size() / 2], times->front(), times->back(),
                static_cast<unsigned>(times->size())};
}

Error kiln::runLaunch(Device &device, const Bundle &bundle,
                      const Kernel &kernel, Launch &launch) {
  Execution execution(device);
  if (Error error = execution.start(bundle, kernel, launch))
    return addPlace("kernel '" + kernel.name + "'", std::move(error));
  return execution.download(launch);
}

Expected<Timing> kiln::benchmarkLaunch(Device &device, const Bundle &bundle,
                                       const Kernel &kernel,
                                       const Launch &launch) {
  Execution execution(device);
  if (Error error = execution.start(bundle, kernel, launch))
    return addPlace("kernel '" + kernel.name + "'", std::move(error));
  return execution.benchmark();
}

json::Object kiln::toJSON(const Timing &timing) {
  return json::Object{{"median_ms", timing.medianMs},
                      {"min_ms", timing.minMs},
                      {"max_ms", timing.maxMs},
                      {"samples", timing.samples}};
}
