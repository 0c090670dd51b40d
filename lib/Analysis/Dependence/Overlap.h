//===- Overlap.h - Where two accesses meet ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_ANALYSIS_DEPENDENCE_OVERLAP_H
#define KILN_LIB_ANALYSIS_DEPENDENCE_OVERLAP_H

#include "kiln/Analysis/Dependence/Dependence.h"

namespace kiln {

/// Narrows `pair`, whose ops make the accesses `first` and `second`, to the
/// elements and the distance at which they may share a byte. Nothing if they
/// never do. An offset that wraps around is taken to be too far away to matter.
std::optional<Dependence> findOverlap(Dependence pair, const Access &first,
                                      const Access &second,
                                      const AddressAnalysis &addresses);

} // namespace kiln

#endif // KILN_LIB_ANALYSIS_DEPENDENCE_OVERLAP_H
