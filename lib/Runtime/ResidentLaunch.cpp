//===- ResidentLaunch.cpp - A launch's buffers on a device ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Runtime/ResidentLaunch.h"

#include "kiln/Bundle/Errors.h"

#include <cstdio>

using namespace kiln;
using namespace llvm;

/// Clearing this much pushes the buffers out of any L2 cache.
static constexpr size_t scratchBytes = size_t(256) << 20;

ResidentLaunch::~ResidentLaunch() {
  // After a failure, earlier work may still be using the memory.
  consumeError(device.synchronize());
  // Drivers write what kernels print to C's standard output.
  std::fflush(stdout);
  for (Device::Event event : events)
    device.destroyEvent(event);
  for (uint64_t address : allocations)
    device.free(address);
}

Expected<uint64_t> ResidentLaunch::allocate(size_t size) {
  Expected<uint64_t> address = device.allocate(std::max<size_t>(size, 1));
  if (!address)
    return addPlace("cannot allocate " + Twine(size) + " bytes",
                    address.takeError());
  return allocations.emplace_back(*address);
}

Error ResidentLaunch::upload(const Launch &source) {
  launch = &source;
  for (const Buffer &buffer : source.buffers) {
    Expected<uint64_t> address = allocate(buffer.getBytes().size());
    if (!address)
      return address.takeError();
    if (buffer.getCount() != 0)
      if (Error error = device.upload(*address, buffer.getBytes()))
        return error;
  }
  values = source.getValues(allocations);
  request = {source.grid, source.block, values};
  return Error::success();
}

Error ResidentLaunch::uploadForManyRuns(const Launch &source) {
  if (Error error = upload(source))
    return error;
  for (auto [index, buffer] : enumerate(launch->buffers)) {
    size_t size = buffer.getBytes().size();
    if (Error error = allocate(size).moveInto(originals.emplace_back()))
      return error;
    if (size != 0)
      if (Error error = device.copy(originals.back(), allocations[index], size))
        return error;
  }
  return Error::success();
}

Error ResidentLaunch::restore() {
  for (auto [original, address, buffer] :
       zip(originals, allocations, launch->buffers))
    if (size_t size = buffer.getBytes().size())
      if (Error error = device.copy(address, original, size))
        return error;
  return Error::success();
}

Error ResidentLaunch::run(LoadedKernel &kernel) {
  if (Error error = restore())
    return error;
  if (Error error = kernel.launch(request))
    return error;
  return device.synchronize();
}

Error ResidentLaunch::download(unsigned index, Buffer &buffer) {
  if (buffer.getCount() == 0)
    return Error::success();
  return device.download(buffer.getBytes(), allocations[index]);
}

Error ResidentLaunch::download(Launch &results) {
  for (auto [index, buffer] : enumerate(results.buffers))
    if (Error error = download(index, buffer))
      return error;
  return Error::success();
}

Expected<std::vector<double>> ResidentLaunch::sample(LoadedKernel &kernel,
                                                     unsigned count) {
  while (events.size() < 2 * size_t(count)) {
    Expected<Device::Event> event = device.createEvent();
    if (!event)
      return event.takeError();
    events.push_back(*event);
  }
  // The host queues a launch while the device is still clearing, so the cost of
  // queueing is not timed.
  for (size_t i = 0; i < count; ++i) {
    if (Error error = restore())
      return error;
    if (Error error = device.clear(scratch, scratchBytes))
      return error;
    if (Error error = device.record(events[2 * i]))
      return error;
    if (Error error = kernel.launch(request))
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

Expected<Timing> ResidentLaunch::time(LoadedKernel &kernel) {
  constexpr double warmUpMs = 25, sampleMs = 100;
  constexpr double minSamples = 5, maxSamples = 101;
  if (!scratch)
    if (Error error = allocate(scratchBytes).moveInto(scratch))
      return error;

  // Each round sizes the next: a first estimate, the warm-up, the measurement.
  Expected<std::vector<double>> times = sample(kernel, 1);
  for (double budgetMs : {warmUpMs, sampleMs}) {
    if (!times)
      return times.takeError();
    double count =
        budgetMs / std::max(times->front(), budgetMs / maxSamples / 2);
    times = sample(
        kernel,
        static_cast<unsigned>(std::clamp(count, minSamples, maxSamples)) | 1);
  }
  if (!times)
    return times.takeError();
  return Timing{(*times)[times->size() / 2], times->front(), times->back(),
                static_cast<unsigned>(times->size())};
}
