//===- Misalignment.h - Where rows start ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_MISALIGNMENT_H
#define KILN_ANALYSIS_ADDRESS_MISALIGNMENT_H

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Chip/Chip.h"

namespace kiln {

/// How many elements, modulo `vectorLength`, the rows of `access` start past an
/// address that suits the chip's widest access. Nothing if that differs between
/// rows or cannot be computed.
std::optional<Polynomial>
getMisalignment(const Access &access, int64_t vectorLength, const Chip &chip);

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_MISALIGNMENT_H
