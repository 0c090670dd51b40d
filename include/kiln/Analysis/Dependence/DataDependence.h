//===- DataDependence.h - What a result bears on ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_DEPENDENCE_DATADEPENDENCE_H
#define KILN_ANALYSIS_DEPENDENCE_DATADEPENDENCE_H

#include "kiln/Analysis/Dependence/IndexMap.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseMap.h"

namespace kiln {

/// Follows the elements of a load's or an atomic's result, through arithmetic,
/// shape ops and control flow, to the accesses that depend on them. Such an
/// access is ordered after the source, so the interpreter and the compiler both
/// ask here.
class DataDependence {
public:
  /// The elements of `source` and of `access` of which the second may depend on
  /// the first, by its address, value or mask or by whether it runs at all.
  std::optional<IndexMap> find(mlir::Operation *source,
                               mlir::Operation *access);

private:
  using Dependents = llvm::DenseMap<mlir::Operation *, IndexMap>;
  llvm::DenseMap<mlir::Operation *, Dependents> dependents;
};

} // namespace kiln

#endif // KILN_ANALYSIS_DEPENDENCE_DATADEPENDENCE_H
