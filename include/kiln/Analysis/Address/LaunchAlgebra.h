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
// A scalar that the plan cannot follow, such as a loaded one, is an opaque
// symbol. No condition says anything of it, so arithmetic on it may overflow.
// Where its exact result matters, that result is another opaque symbol.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_ADDRESS_LAUNCHALGEBRA_H
#define KILN_ANALYSIS_ADDRESS_LAUNCHALGEBRA_H

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Bundle/Expr.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "llvm/ADT/MapVector.h"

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
  /// Adds polynomials that are all negative just where `mask` holds. If given
  /// one coordinate, it leaves out the parts that are broadcast `along` that.
  void decompose(mlir::Value mask, Coordinates coordinates,
                 llvm::SmallVectorImpl<Polynomial> &negatives,
                 const Polynomial *along = nullptr);

  /// Whether the launch plan knows the symbol's value.
  bool isFixed(const Symbol *symbol) const { return facts[symbol->id].isFixed; }
  bool isFixed(const Polynomial::Term &term) const;
  bool isFixed(const Polynomial &polynomial) const;
  /// The terms that are not fixed.
  Polynomial getMoving(const Polynomial &polynomial) const;
  bool isOpaque(const Polynomial &polynomial) const;
  /// Whether the term's opaque factors leave too little of 64 bits for a launch
  /// to promise that a sum with it does not overflow.
  bool isWide(const Polynomial::Term &term) const;
  /// Whether it is known to be at least zero, with no further condition.
  bool isNatural(const Polynomial &polynomial) const;
  /// Whether it is just one integer of the program, of at most `width` bits.
  bool isValue(const Polynomial &polynomial, unsigned width) const;
  static bool hasCoordinates(const Polynomial &polynomial);
  Expr getLowest(const Polynomial &polynomial) const;
  Expr getHighest(const Polynomial &polynomial) const;

  void require(const Expr &condition);
  void requireAtLeast(const Polynomial &polynomial, int64_t least);
  void requireMultiple(const Polynomial &polynomial, unsigned factor);
  /// It fits a signed integer of `width` bits.
  void requireWidth(const Polynomial &polynomial, unsigned width);
  /// Gives up: no launch is to keep the promise.
  Polynomial fail();

  /// All that is required so far, unless it cannot hold.
  std::optional<Expr> getCondition() const;
  /// Whether that asks for a stride that is a power of two.
  bool needsPowerOfTwo() const { return hasPowerOfTwo; }

  /// Computes a polynomial without coordinates, modulo 2^width.
  mlir::Value build(mlir::ImplicitLocOpBuilder &b, const Polynomial &polynomial,
                    unsigned width = 32) const;

private:
  /// What is known of a symbol. If it `mayBeNegative`, `highest` bounds its
  /// magnitude.
  struct Fact {
    static Fact opaque(unsigned bits, bool mayBeNegative);

    Expr lowest, highest;
    bool isFixed = false, mayBeNegative = false;
    /// The signed bits that an opaque symbol needs; zero for any other.
    unsigned opaqueBits = 0;
    /// Set if the origin is a tile: its first element, before it wraps around.
    std::optional<Polynomial> corner = {};
  };

  /// The iterations that a loop has completed.
  struct Iterations {
    Polynomial count;
    /// How far the counter has come, and the most that this can be. Both are
    /// zero if the count is opaque.
    Polynomial distance, room;
  };

  struct Operands {
    Expr::Op kind;
    Polynomial lhs, rhs;
    bool operator==(const Operands &) const = default;
  };

  /// A symbol that is not its `origin` is the first element of that tile, or
  /// counts the iterations of the loop that has that counter.
  Polynomial makeSymbol(mlir::Value origin, bool isOrigin, Fact fact);
  Fact getOpaqueFact(mlir::Value value) const;
  Polynomial getOpaque(mlir::Value scalar);
  bool mayBeNegative(const Polynomial::Term &term) const;
  Expr bound(const Polynomial &polynomial, bool isUpper) const;
  std::optional<Polynomial> boundCounter(const Polynomial &polynomial,
                                         bool isUpper) const;
  Polynomial getUnit(const Polynomial::Term &term) const;
  void requireNoSeam(const Polynomial &corner, const Polynomial &offset,
                     unsigned width);
  mlir::Value build(mlir::ImplicitLocOpBuilder &b, const Symbol &symbol) const;

  /// Like evaluate, but right only modulo two to the value's width.
  Polynomial expand(mlir::Value value, Coordinates coordinates);
  Polynomial expandParameter(mlir::BlockArgument parameter);
  std::optional<Polynomial> expandCarried(mlir::BlockArgument argument,
                                          Coordinates coordinates);
  std::optional<Polynomial> expandOp(mlir::Operation *op,
                                     Coordinates coordinates);
  /// The coordinates in the operand of a shape op, for those in its result.
  std::optional<llvm::SmallVector<Polynomial, 0>>
  getSourceCoordinates(mlir::Operation *op, Coordinates coordinates);
  /// The quotient of a coordinate below `size` is another coordinate. It
  /// cancels where it is scaled and added to the remainder.
  Polynomial divideCoordinate(const Polynomial &coordinate, int64_t size,
                              int64_t divisor);
  std::optional<Polynomial> expandMonotonic(mlir::Operation *op);
  mlir::Value chooseEnd(mlir::scf::ForOp loop);
  std::optional<Polynomial> getIterations(mlir::scf::ForOp loop);
  /// The signed value of `tile`, from an opaque expansion that may overflow.
  Polynomial wrapAround(mlir::Value tile, const Polynomial &expansion);

  tt::FuncOp kernel;
  const AddressAnalysis &analysis;
  std::deque<Symbol> symbols;
  std::vector<Fact> facts;
  llvm::DenseMap<mlir::Value, Polynomial> scalars, opaqueScalars;
  llvm::MapVector<mlir::Operation *, Iterations> iterations;
  /// The symbols for quotients, remainders and extremes.
  std::vector<std::pair<Operands, Polynomial>> monotonics;
  Expr required = 1;
  bool hasPowerOfTwo = false;
  /// Tiles are expanded once for each path to them, so there must be an end.
  unsigned stepsLeft = 2000;
};

} // namespace kiln

#endif // KILN_ANALYSIS_ADDRESS_LAUNCHALGEBRA_H
