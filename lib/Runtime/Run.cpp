//===- Run.cpp - Running and timing a launch on a GPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Runtime/Run.h"

#include "kiln/Bundle/Errors.h"
#include "kiln/Runtime/ResidentLaunch.h"
#include "llvm/ADT/StringExtras.h"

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
      return LoadedKernel(kernel, *target, std::move(*module),
                          device.getUnits());
    causes.push_back("cannot load the " + describe(*binary) + ": " +
                     toString(module.takeError()));
  }
  return createStringError(join(causes, "\n"));
}

Error LoadedKernel::launch(LaunchRequest request) {
  request.units = units;
  return planLaunch(
      kernel->arguments, target->variants, request,
      [&](const HardwareLaunch &launch) { return module->launch(launch); });
}

static Error run(Device &device, const Bundle &bundle, const Kernel &kernel,
                 Launch &launch) {
  Expected<LoadedKernel> loaded = LoadedKernel::load(device, bundle, kernel);
  if (!loaded)
    return loaded.takeError();
  ResidentLaunch resident(device);
  if (Error error = resident.upload(launch))
    return error;
  if (Error error = resident.run(*loaded))
    return error;
  for (auto [index, buffer] : enumerate(launch.buffers))
    if (Error error = resident.download(index, buffer))
      return error;
  return Error::success();
}

static Expected<Timing> benchmark(Device &device, const Bundle &bundle,
                                  const Kernel &kernel, const Launch &launch) {
  Expected<LoadedKernel> loaded = LoadedKernel::load(device, bundle, kernel);
  if (!loaded)
    return loaded.takeError();
  ResidentLaunch resident(device);
  if (Error error = resident.upload(launch))
    return error;
  if (Error error = resident.keepOriginals())
    return error;
  if (Error error = resident.run(*loaded))
    return error;
  return resident.time(*loaded);
}

Error kiln::runLaunch(Device &device, const Bundle &bundle,
                      const Kernel &kernel, Launch &launch) {
  return addPlace("kernel '" + kernel.name + "'",
                  run(device, bundle, kernel, launch));
}

Expected<Timing> kiln::benchmarkLaunch(Device &device, const Bundle &bundle,
                                       const Kernel &kernel,
                                       const Launch &launch) {
  return addPlace("kernel '" + kernel.name + "'",
                  benchmark(device, bundle, kernel, launch));
}

json::Object kiln::toJSON(const Timing &timing) {
  return json::Object{{"median_ms", timing.medianMs},
                      {"min_ms", timing.minMs},
                      {"max_ms", timing.maxMs},
                      {"samples", timing.samples}};
}
