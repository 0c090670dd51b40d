//===- AddressAnalysis.h - Symbolic addresses and masks ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_ADDRESSANALYSIS_H
#define KILN_ANALYSIS_ADDRESS_ADDRESSANALYSIS_H

#include "kiln/Analysis/Address/IndexForm.h"
#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

namespace kiln {

/// Gives every value of a normalised kernel its IndexForm. The forms hold for
/// every launch that keeps the promises on the kernel's arguments and its
/// `tile.max_programs`. Hints on ops are not trusted.
class AddressAnalysis {
public:
  explicit AddressAnalysis(tt::FuncOp kernel);
  AddressAnalysis(const AddressAnalysis &) = delete;
  AddressAnalysis &operator=(const AddressAnalysis &) = delete;

  /// False for a value that was made after the analysis.
  bool knows(mlir::Value value) const { return forms.contains(value); }
  const IndexForm &getForm(mlir::Value value) const { return forms.at(value); }

private:
  void visit(mlir::Block &block);
  void visit(mlir::Operation *op);
  void visitBranches(mlir::scf::IfOp branch);
  void visitInduction(mlir::scf::ForOp loop);
  /// Finds forms for `carried` that cover `initial` and all that the loop's
  /// regions hand back in `next`.
  void visitLoop(mlir::ValueRange carried, mlir::ValueRange initial,
                 mlir::ValueRange next, llvm::function_ref<void()> visitBody);

  /// The form of the only result of `op`, if more is known of it than which
  /// bits it depends on.
  std::optional<IndexForm> transfer(mlir::Operation *op) const;

  void define(mlir::Value value, IndexForm form);
  Polynomial makeSymbol(mlir::Value origin, bool isOrigin, unsigned alignment);

  tt::FuncOp kernel;
  unsigned loopDepth = 0;
  std::deque<Symbol> symbols;
  llvm::DenseMap<mlir::Value, IndexForm> forms;
};

/// The predicate that says the same of exchanged operands.
mlir::arith::CmpIPredicate swapSides(mlir::arith::CmpIPredicate predicate);

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_ADDRESSANALYSIS_H
