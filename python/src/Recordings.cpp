//===- Recordings.cpp - Bundles that kiln.record writes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Recordings.h"

#include "kiln/Bundle/Editing.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Chip/Chip.h"

using namespace kiln::python;

static void check(llvm::Error error) {
  if (error)
    raiseError(getType("Error"), "{}", decode(toString(std::move(error))));
}

static llvm::StringRef view(nb::handle value) {
  auto bytes = nb::cast<nb::bytes>(value);
  return {bytes.c_str(), bytes.size()};
}

nb::tuple kiln::python::describeChip(const nb::bytes &name) {
  llvm::Expected<const Chip &> chip = lookupChip(view(name));
  check(chip.takeError());
  return nb::make_tuple(decode(chip->name), chip->subgroupSize);
}

void kiln::python::writeRecording(const nb::bytes &path,
                                  const nb::list &parts) {
  std::vector<Bundle> bundles;
  for (nb::handle part : parts) {
    check(parseBundle(view(part[0])).moveInto(bundles.emplace_back()));
    Kernel &kernel = bundles.back().kernels.at(0);
    size_t count = kernel.arguments.size();
    check(patchKernel(kernel, view(part[1])));
    if (kernel.arguments.size() != count)
      raiseError(getType("Error"), "{}'s IR has {} arguments, not {}",
                 decode(kernel.name), count, kernel.arguments.size());
  }
  check(writeFile(getCString(path),
                  serializeBundle(mergeBundles(std::move(bundles)),
                                  /*compress=*/true)));
}

Recording::Recording(const nb::bytes &path) {
  check(readBundle(getCString(path)).moveInto(bundle));
}

nb::list Recording::getNotes() const {
  nb::list notes;
  for (const Kernel &kernel : bundle.kernels)
    notes.append(decode(kernel.specialization.notes));
  return notes;
}

nb::object Recording::extract(size_t index, const std::string &chip) const {
  const Kernel &kernel = bundle.kernels.at(index);
  auto target = std::ranges::find(kernel.targets, chip, &KernelTarget::chip);
  if (target == kernel.targets.end())
    return nb::none();
  Bundle single{{{kernel.name, kernel.arguments, {*target}}}};
  for (unsigned &binary : single.kernels[0].targets[0].binaries) {
    single.binaries.push_back(bundle.binaries[binary]);
    binary = single.binaries.size() - 1;
  }
  std::string bytes = serializeBundle(single);
  return nb::bytes(bytes.data(), bytes.size());
}
