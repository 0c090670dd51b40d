//===- Tuner.cpp - Choosing among a bundle's candidates -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Runtime/Tuner.h"

#include "kiln/Bundle/Editing.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Runtime/ResidentLaunch.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>

using namespace kiln;
using namespace llvm;

static StringRef getLabel(const KernelTarget &target) {
  return target.tuning.empty() ? StringRef("default") : target.tuning;
}

/// Fails if the buffers on the device differ from those of `expected`.
static Error compareResults(ResidentLaunch &resident, const Launch &expected) {
  for (auto [index, buffer] : enumerate(expected.buffers)) {
    Expected<Buffer> actual =
        Buffer::allocate(buffer.getDType(), buffer.getShape());
    if (!actual)
      return actual.takeError();
    if (Error error = resident.download(index, *actual))
      return error;
    if (Error error =
            compareBuffers(*actual, buffer, Tolerance::forValues(buffer)))
      return addPlace("argument " + Twine(expected.getOwner(index)),
                      std::move(error));
  }
  return Error::success();
}

Error Tuner::measure(Device &device, const Kernel &kernel, Launch &launch) {
  Expected<LoadedKernel> first = LoadedKernel::load(device, bundle, kernel);
  if (!first)
    return first.takeError();
  ResidentLaunch resident(device);
  if (Error error = resident.uploadForManyRuns(launch))
    return error;
  if (Error error = resident.run(*first))
    return error;
  if (Error error = resident.download(launch))
    return error;

  auto checkAndTime = [&](const KernelTarget &target) -> Expected<Timing> {
    if (&target == &first->getTarget())
      return resident.time(*first);
    Kernel alone{kernel.name, kernel.arguments, {target}};
    Expected<LoadedKernel> loaded = LoadedKernel::load(device, bundle, alone);
    if (!loaded)
      return loaded.takeError();
    if (Error error = resident.run(*loaded))
      return error;
    if (Error error = compareResults(resident, launch))
      return error;
    return resident.time(*loaded);
  };

  auto candidates = filter_to_vector(
      make_pointer_range(kernel.targets), [&](const KernelTarget *target) {
        return target->chip == first->getTarget().chip;
      });
  if (candidates.size() == 1)
    progress << formatv(
        "{0} has nothing to choose from; compile it with --tune\n",
        kernel.name);
  for (auto [number, target] : enumerate(candidates)) {
    progress << formatv("[{0}/{1}] {2}, {3}: ", number + 1, candidates.size(),
                        kernel.name, getLabel(*target));
    Expected<Timing> timing = checkAndTime(*target);
    totalMs[target] += timing ? timing->medianMs : HUGE_VAL;
    if (timing) {
      progress << formatv("{0:f4} ms\n", timing->medianMs);
      continue;
    }
    progress << "dropped: " << toString(timing.takeError()) << "\n";
    // After a fault, the driver runs nothing more.
    if (Error error = device.synchronize())
      return error;
  }
  return Error::success();
}

Bundle Tuner::keepFastest() const {
  // A smaller gain over the first candidate could be noise.
  constexpr double leastGain = 1.01;

  Bundle tuned = bundle;
  for (auto [kernel, result] : zip(bundle.kernels, tuned.kernels)) {
    std::vector<const KernelTarget *> measured;
    std::vector<KernelTarget> others;
    for (const KernelTarget &target : kernel.targets) {
      if (totalMs.contains(&target))
        measured.push_back(&target);
      else
        others.push_back(target);
    }
    if (measured.empty())
      continue;
    const KernelTarget *best = *min_element(
        measured, [&](const KernelTarget *a, const KernelTarget *b) {
          return totalMs.at(a) < totalMs.at(b);
        });
    double firstMs = totalMs.at(measured.front());
    if (firstMs <= leastGain * totalMs.at(best))
      best = measured.front();
    progress << formatv("{0}: kept {1}", kernel.name, getLabel(*best));
    if (best != measured.front())
      progress << formatv(", {0:f2} times as fast as {1}",
                          firstMs / totalMs.at(best),
                          getLabel(*measured.front()));
    progress << "\n";
    result.targets = std::move(others);
    result.targets.insert(result.targets.begin(), *best);
  }
  dropUnusedBinaries(tuned);
  return tuned;
}
