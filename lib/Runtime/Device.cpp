//===- Device.cpp - One interface to every GPU driver ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Runtime/Device.h"

#include "Drivers.h"
#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

using namespace kiln;
using namespace llvm;

namespace {
struct Runtime {
  StringLiteral name;
  Expected<std::unique_ptr<Device>> (*open)(std::optional<HostContext>);
};
} // namespace

[[maybe_unused]] static Expected<std::unique_ptr<Device>>
openAbsentRuntime(std::optional<HostContext>) {
  return makeError("Kiln was built without this runtime's headers");
}

static constexpr Runtime runtimes[] = {
    {"cuda", openCUDADevice},
#ifdef KILN_HAVE_HIP
    {"hip", openHIPDevice},
#else
    {"hip", openAbsentRuntime},
#endif
#ifdef KILN_HAVE_LEVEL_ZERO
    {"ze", openLevelZeroDevice},
#else
    {"ze", openAbsentRuntime},
#endif
};

static auto getRuntimeNames() {
  return map_range(runtimes,
                   [](const Runtime &r) -> StringRef { return r.name; });
}

bool Device::isRuntime(StringRef runtime) {
  return is_contained(getRuntimeNames(), runtime);
}

Expected<std::unique_ptr<Device>>
Device::open(StringRef name, std::optional<HostContext> host) {
  std::string causes;
  for (const Runtime &runtime : runtimes) {
    if (!name.empty() && name != runtime.name)
      continue;
    auto device = addPlace(runtime.name, runtime.open(host));
    if (device || !name.empty())
      return device;
    causes += "\n  " + toString(device.takeError());
  }
  if (name.empty())
    return makeError("found no GPU{0}", causes);
  return makeError("unknown device '{0}'; the GPU runtimes are {1}", name,
                   join(getRuntimeNames(), ", "));
}

Expected<const Chip &> Device::getChip() const {
  const Chip *best = nullptr;
  unsigned bestRating = 0;
  for (const Chip &chip : getChips())
    for (BinaryKind kind :
         enum_seq_inclusive(BinaryKind::Cubin, BinaryKind::Zebin,
                            force_iteration_on_noniterable_enum))
      if (unsigned rating = rateBinary(chip.name, kind); rating > bestRating)
        std::tie(best, bestRating) = std::pair(&chip, rating);
  if (!best)
    return makeError("Kiln has no target for {0}", description);
  return *best;
}
