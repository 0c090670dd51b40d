//===- Run.cpp - Running and timing a launch on a GPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Runtime/Run.h"

#include "kiln/Bundle/Editing.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Runtime/ResidentLaunch.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace kiln;
using namespace llvm;

static std::string describe(const Binary &binary) {
  return binary.chip + " " + stringifyBinaryKind(binary.kind).str();
}

/// The binaries of a kernel that a device can run, best first.
using Candidates =
    std::multimap<unsigned, std::pair<const KernelTarget *, const Binary *>,
                  std::greater<>>;

static Candidates rateBinaries(const Device &device, const Bundle &bundle,
                               const Kernel &kernel) {
  Candidates candidates;
  for (const KernelTarget &target : kernel.targets) {
    // A candidate for tuning runs only once it has been chosen.
    if (!runsByDefault(kernel, target))
      continue;
    for (unsigned index : target.binaries) {
      const Binary &binary = bundle.binaries[index];
      if (unsigned rating = device.rateBinary(binary.chip, binary.kind))
        candidates.insert({rating, {&target, &binary}});
    }
  }
  return candidates;
}

static Error refuseAll(const Device &device, const Bundle &bundle,
                       StringRef name) {
  SmallVector<std::string> unfit;
  for (const Kernel &kernel : bundle.kernels)
    for (const KernelTarget &target : kernel.targets)
      for (unsigned index : target.binaries)
        if (std::string binary = describe(bundle.binaries[index]);
            kernel.name == name && !is_contained(unfit, binary))
          unfit.push_back(std::move(binary));
  Expected<const Chip &> chip = device.getChip();
  if (!chip)
    return chip.takeError();
  return makeError(
      "no binary fits {0}: the bundle has {1}; compile with --target {2}",
      device.getDescription(), unfit.empty() ? "none" : join(unfit, ", "),
      chip->name);
}

Expected<std::vector<const Family::Member *>>
kiln::selectMembers(const Device &device, const Bundle &bundle,
                    const Family &family) {
  std::vector<unsigned> ratings;
  for (const Family::Member &member : family.getMembers()) {
    Candidates candidates = rateBinaries(device, bundle, *member.kernel);
    ratings.push_back(candidates.empty() ? 0 : candidates.begin()->first);
  }
  std::vector<const Family::Member *> selected;
  for (auto [member, rating] : zip_equal(family.getMembers(), ratings)) {
    bool isBest = rating != 0;
    for (auto [other, otherRating] : zip_equal(family.getMembers(), ratings))
      isBest = isBest && (otherRating <= rating || !other.covers(member));
    if (isBest)
      selected.push_back(&member);
  }
  if (selected.empty())
    return refuseAll(device, bundle, family.getName());
  return selected;
}

Expected<LoadedKernel> LoadedKernel::load(Device &device, const Bundle &bundle,
                                          const Kernel &kernel,
                                          Modules &modules) {
  Candidates candidates = rateBinaries(device, bundle, kernel);
  if (candidates.empty())
    return refuseAll(device, bundle, kernel.name);

  // A driver may reject machine code from a newer toolchain, and still compile
  // the portable form.
  SmallVector<std::string> causes;
  for (auto [target, binary] : make_second_range(candidates)) {
    std::shared_ptr<Module> &module = modules[binary - bundle.binaries.data()];
    if (Error error =
            module ? Error::success() : device.load(*binary).moveInto(module)) {
      causes.push_back("cannot load the " + describe(*binary) + ": " +
                       toString(std::move(error)));
      continue;
    }
    LoadedKernel loaded;
    loaded.kernel = &kernel;
    loaded.target = target;
    loaded.module = module;
    loaded.computeUnits = device.getComputeUnits();
    for (const Variant &variant : target->variants)
      if (Error error = module->findEntry(variant.entry)
                            .moveInto(loaded.entries.emplace_back()))
        return addPlace("entry '" + variant.entry + "'", std::move(error));
    return loaded;
  }
  return createStringError(join(causes, "\n"));
}

Expected<LoadedKernel> LoadedKernel::load(Device &device, const Bundle &bundle,
                                          const Kernel &kernel) {
  Modules modules(bundle.binaries.size());
  return load(device, bundle, kernel, modules);
}

Expected<std::vector<std::optional<LoadedKernel>>>
LoadedKernel::loadAll(Device &device, const Bundle &bundle,
                      ArrayRef<const Family::Member *> members) {
  Modules modules(bundle.binaries.size());
  std::vector<std::optional<LoadedKernel>> kernels(bundle.kernels.size());
  for (const Family::Member *member : members)
    if (Error error = load(device, bundle, *member->kernel, modules)
                          .moveInto(kernels[member->index]))
      return addPlace("kernel '" + member->kernel->name + "'",
                      std::move(error));
  return kernels;
}

Error LoadedKernel::plan(
    LaunchRequest request,
    function_ref<Error(const HardwareLaunch &)> visit) const {
  request.computeUnits = computeUnits;
  if (Error error = checkGuard(*kernel, request))
    return error;
  return planLaunch(kernel->arguments, target->variants, request, visit);
}

Error LoadedKernel::launch(const LaunchRequest &request, void *stream) const {
  auto enqueue = [&](const HardwareLaunch &launch) -> Error {
    void *entry = entries[launch.variant - target->variants.data()];
    if (Error error = module->launch(entry, launch, stream))
      return makeError("cannot launch [{0}] blocks of [{1}] threads: {2}",
                       iterator_range(launch.grid),
                       iterator_range(launch.block),
                       toString(std::move(error)));
    return Error::success();
  };
  return plan(request, enqueue);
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
  return resident.download(launch);
}

static Expected<Timing> benchmark(Device &device, const Bundle &bundle,
                                  const Kernel &kernel, const Launch &launch) {
  Expected<LoadedKernel> loaded = LoadedKernel::load(device, bundle, kernel);
  if (!loaded)
    return loaded.takeError();
  ResidentLaunch resident(device);
  if (Error error = resident.uploadForManyRuns(launch))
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
