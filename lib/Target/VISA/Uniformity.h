//===- Uniformity.h - Which values differ between lanes ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VISA_UNIFORMITY_H
#define KILN_LIB_TARGET_VISA_UNIFORMITY_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Function.h"

namespace kiln::visa {

using ValueSet = llvm::DenseSet<const llvm::Value *>;

/// The instructions of one lane's program whose results may differ between the
/// lanes of a thread.
ValueSet findVaryingValues(llvm::Function &function);

} // namespace kiln::visa

#endif // KILN_LIB_TARGET_VISA_UNIFORMITY_H
