//===- Dependence.h - Which accesses keep their order -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The one answer to "may these two ops, so many iterations apart, change
// order?". A program's accesses are ordered as follows.
//
// - Those through one argument keep their order wherever they overlap.
// - Arguments may overlap too. Between two of them, a store follows the loads
//   at its own tile index and those that it depends on.
// - A barrier, and an atomic that acquires or releases, order all. But the
//   write of an atomic whose result is unused need not precede later loads.
// - Nothing starts before an earlier assertion has held, or a poll has ended.
//
// Any other overlap is a race, which the interpreter reports.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_DEPENDENCE_DEPENDENCE_H
#define KILN_ANALYSIS_DEPENDENCE_DEPENDENCE_H

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Dependence/DataDependence.h"
#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln {
class Layout;

/// Marks the loads that repeat one load of the source. A store that depends on
/// any of them must follow all, so they precede every later store.
inline constexpr llvm::StringLiteral repeatedLoadName = "kiln.repeated";

/// Whether `op` is an atomic that acquires or releases.
bool isFence(mlir::Operation *op);

/// Some instances of `later` must follow some of `earlier`.
struct Dependence {
  enum class Kind : uint8_t {
    /// The earlier access must be complete, whichever thread made it.
    Memory,
    /// Each thread must only keep the two ops in order.
    Control
  };

  mlir::Operation *earlier;
  mlir::Operation *later;
  Kind kind = Kind::Memory;
  /// The pairs of elements that are ordered.
  IndexMap elements = {};
  /// The outermost loop that begins another iteration between the two, if any,
  /// and the fewest iterations that they are apart.
  mlir::Operation *loop = nullptr;
  uint64_t distance = 0;

  /// Whether the order holds with no barrier if the accesses have these
  /// layouts.
  bool staysWithinThreads(const Layout &first, const Layout &second) const;
};

/// Some consecutive ops of a block, as they run once.
struct Scope {
  Scope(mlir::Operation *first, mlir::Operation *last)
      : first(first), last(last) {}
  /*implicit*/ Scope(mlir::Operation *op) : Scope(op, op) {}

  mlir::Operation *first, *last;
};

/// It knows the ops that the kernel had when it was made.
class DependenceAnalysis {
public:
  DependenceAnalysis(tt::FuncOp kernel, const AddressAnalysis &addresses);

  /// For `later` in a later iteration of `loop` than `earlier`. Without a loop,
  /// for the two in the same iteration of each loop around both.
  std::optional<Dependence> find(mlir::Operation *earlier,
                                 mlir::Operation *later,
                                 mlir::Operation *loop = nullptr) const;

  /// Whether `op` may move before `place`, an earlier op of its block.
  bool mayHoist(mlir::Operation *op, mlir::Operation *place) const;
  /// What in `scope` must run before `op`.
  llvm::SmallVector<Dependence, 0> findPredecessors(mlir::Operation *op,
                                                    Scope scope) const;
  /// What in `scope` must run after `op`.
  llvm::SmallVector<Dependence, 0> findSuccessors(mlir::Operation *op,
                                                  Scope scope) const;

  /// The ops in `scope` that can take part in a dependence, in order.
  llvm::ArrayRef<mlir::Operation *> getOps(Scope scope) const;

private:
  /// What an op does through one of its operands.
  struct Effect {
    Access access;
    bool isGlobal;
    bool writes;
  };
  /// A first and a last place in the kernel's text.
  using Span = std::pair<unsigned, unsigned>;

  void addAll(mlir::Operation *earlier, mlir::Operation *later, Scope scope,
              llvm::SmallVectorImpl<Dependence> &found) const;
  bool isObserved(tt::AccessOpInterface atomic) const;
  bool isSynchronized(const Dependence &pair) const;
  std::optional<Dependence> findBetween(Dependence pair, const Effect &first,
                                        const Effect &second) const;
  bool liesBetween(llvm::ArrayRef<unsigned> places,
                   const Dependence &pair) const;

  const AddressAnalysis &addresses;
  mutable DataDependence data;
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, Span> spans;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Effect, 1>> effects;
  llvm::SmallVector<tt::AccessOpInterface> polls;
  /// The places of the atomics that acquire or release, and of load fences.
  llvm::SmallVector<unsigned> atomicFences, loadFences;
};

} // namespace kiln

#endif // KILN_ANALYSIS_DEPENDENCE_DEPENDENCE_H
