//===- LaunchAlgebra.h - Exact integers, under a guard ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// AddressAnalysis tells what holds in every launch. This instead assumes that
// sizes are not negative and that nothing overflows, and collects the
// conditions under which a launch keeps that promise. In return every value is
// a polynomial over the integers, with bounds that the launch plan can compute.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_LAUNCHALGEBRA_H
#define KILN_ANALYSIS_ADDRESS_LAUNCHALGEBRA_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Bundle/Expr.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace kiln {

class LaunchAlgebra {
public:
  LaunchAlgebra(tt::FuncOp kernel, const AddressAnalysis &analysis)
      : kernel(kernel), analysis(analysis) {}

  using Coordinates = llvm::ArrayRef<Polynomial>;

  /// A symbol for the coordinate along an axis of `size`.
  Polynomial makeCoordinate(int64_t size);
  /// The signed value of the element at `coordinates`. Pointers count in bytes.
  Polynomial evaluate(mlir::Value value, Coordinates coordinates = {});
  /// Adds polynomials that are all negative just where `mask` holds.
  void decompose(mlir::Value mask, Coordinates coordinates,
                 llvm::SmallVectorImpl<Polynomial> &negatives);

  /// Whether the launch plan knows the symbol's value.
  bool isFixed(const Symbol *symbol) const { return facts[symbol->id].isFixed; }
  bool isFixed(const Polynomial::Term &term) const;
  bool isFixed(const Polynomial &polynomial) const;
  /// Whether it is known to be at least zero, with no further condition.
  bool isNatural(const Polynomial &polynomial) const;
  Expr getLowest(const Polynomial &polynomial) const;
  Expr getHighest(const Polynomial &polynomial) const;

  void require(const Expr &condition);
  void requireAtLeast(const Polynomial &polynomial, int64_t least);
  /// It fits a signed integer of `width` bits.
  void requireWidth(const Polynomial &polynomial, unsigned width);
  /// Gives up: no launch is to keep the promise.
  Polynomial fail();

  /// All that is required so far, unless it cannot hold.
  std::optional<Expr> getCondition() const;

  /// Computes a polynomial without coordinates as an i32.
  mlir::Value build(mlir::ImplicitLocOpBuilder &b,
                    const Polynomial &polynomial) const;

private:
  /// What is known of a symbol. If it `mayBeNegative`, `highest` bounds its
  /// magnitude.
  struct Fact {
    Expr lowest, highest;
    bool isFixed = false, mayBeNegative = false;
  };

  /// A symbol that is not its `origin` counts the iterations of the loop that
  /// has that counter.
  Polynomial makeSymbol(mlir::Value origin, bool isOrigin, Fact fact);
  Polynomial makeOpaque(mlir::Value scalar);
  bool isBounded(const Polynomial &polynomial) const;
  Expr bound(const Polynomial &polynomial, bool isUpper) const;

  /// Like evaluate, but right only modulo two to the value's width.
  Polynomial expand(mlir::Value value, Coordinates coordinates);
  Polynomial expandArgument(mlir::BlockArgument argument,
                            Coordinates coordinates);
  std::optional<Polynomial> expandOp(mlir::Operation *op,
                                     Coordinates coordinates);
  std::optional<Polynomial> expandMonotonic(mlir::Operation *op);
  Polynomial getIterations(mlir::scf::ForOp loop);

  tt::FuncOp kernel;
  const AddressAnalysis &analysis;
  std::deque<Symbol> symbols;
  std::vector<Fact> facts;
  llvm::DenseMap<mlir::Value, Polynomial> scalars;
  llvm::DenseMap<mlir::Operation *, Polynomial> iterations;
  Expr required = 1;
  /// Tiles are expanded once for each path to them, so there must be an end.
  unsigned stepsLeft = 2000;
};

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_LAUNCHALGEBRA_H
