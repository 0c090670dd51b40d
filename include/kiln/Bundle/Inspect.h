//===- Inspect.h - Showing what a bundle holds ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_INSPECT_H
#define KILN_BUNDLE_INSPECT_H

#include "kiln/Bundle/Bundle.h"
#include "kiln/Chip/Chip.h"

namespace kiln {

/// How much of a compute unit a kernel can fill.
struct Occupancy {
  unsigned blocksPerCU;
  /// As a share of the compute unit's threads.
  unsigned percent;
  /// "threads", "blocks", "registers" or "shared memory".
  llvm::StringRef limitedBy;
};

/// An upper bound, since chips hand out registers in steps that the chip table
/// does not record. Zero `registers` sets no limit.
Occupancy estimateOccupancy(const Chip &chip, uint64_t blockThreads,
                            unsigned registers, uint64_t sharedBytes);

enum class InspectFormat : uint8_t { Table, JSON };

/// Prints each kernel's arguments and, for each target and variant, its launch
/// plan, resources and occupancy. The bundle must be one that `verifyBundle`
/// accepts.
void printBundle(const Bundle &bundle, InspectFormat format,
                 llvm::raw_ostream &os);

} // namespace kiln

#endif // KILN_BUNDLE_INSPECT_H
