//===- LayoutChoice.h - The cheapest layouts for a kernel -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_LAYOUTS_LAYOUTCHOICE_H
#define KILN_ANALYSIS_LAYOUTS_LAYOUTCHOICE_H

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Chip/Chip.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "llvm/ADT/DenseSet.h"

namespace kiln::tile {

/// The layouts in which an op reads and writes its tiles.
struct OpLayouts {
  Layout operands;
  Layout results;
};

/// Chooses the layouts of a kernel's tiles.
///
/// Tiles that share their index space and are combined element by element, or
/// carried by one loop, form a group with one layout. Every other op is a link
/// between a group of operands and a group of results. It runs in the layouts
/// that suit it, and pays for converting to and from the groups'.
class LayoutChoice {
public:
  LayoutChoice(tt::FuncOp kernel, const Chip &chip, Partition partition);

  /// Whether `tile` is cheaply computed from indices and scalars alone. Such a
  /// tile has no layout of its own, and is computed in each that is needed.
  bool isRematerialized(mlir::Value tile) const {
    return rematerialized.contains(tile);
  }

  /// The layout of the group of `tile`, or any for a rematerialised tile.
  Layout getLayout(mlir::Value tile) const;

  /// How to run an op that is neither rematerialised nor control flow.
  OpLayouts getLayouts(mlir::Operation *op) const;

private:
  struct Link {
    mlir::Operation *op;
    /// How much more often than the kernel's entry it is likely to run.
    uint64_t weight;
    std::optional<Access> access = {};
  };
  struct Group {
    IndexBits tileBits = 0;
    /// The weights of the ops that each thread runs for each of its registers.
    uint64_t work = 0;
    llvm::SmallVector<unsigned> links = {};
    std::optional<Layout> layout = {};
  };

  void buildGroups(tt::FuncOp kernel);
  void buildLinks(tt::FuncOp kernel);
  void choose(Group &group);

  /// The layout chosen so far for the first of `values` that has a group.
  const Layout *findLayout(mlir::ValueRange values) const;
  Layout getCoalesced(const Link &link) const;
  Layout getDefault(IndexBits tileBits) const;
  llvm::SmallVector<Layout> getCandidates(const Group &group) const;

  /// The cheapest way to run `link` between the layouts chosen so far.
  std::pair<OpLayouts, uint64_t> plan(const Link &link) const;

  const Chip &chip;
  Partition partition;
  /// Owns the symbols to which the links' accesses refer.
  AddressAnalysis analysis;
  llvm::DenseSet<mlir::Value> rematerialized;
  llvm::DenseMap<mlir::Value, unsigned> groupOf;
  llvm::DenseMap<mlir::Operation *, unsigned> linkOf;
  std::vector<Group> groups;
  std::vector<Link> links;
};

} // namespace kiln::tile

#endif // KILN_ANALYSIS_LAYOUTS_LAYOUTCHOICE_H
