//===- TMA.h - What TMA can load and store ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_TMA_H
#define KILN_ANALYSIS_TMA_H

#include "kiln/Analysis/Address/Box.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Layout/Swizzle.h"

#include "llvm/ADT/SetVector.h"

namespace kiln {

/// Finds the accesses of a kernel, which has its layouts, that TMA can make.
class TMAAnalysis {
public:
  explicit TMAAnalysis(tt::FuncOp kernel);

  struct Load {
    std::unique_ptr<Box> box;
    Swizzle swizzle;
    /// So many blocks can each load a part of it.
    int64_t mostParts;
  };
  /// The error says why a producer warp cannot start `load`.
  llvm::Expected<Load> findLoad(tile::AsyncLoadOp load) const;

  /// Why the producer warps cannot copy the tile of `load`, if they cannot.
  llvm::Error checkCopy(tile::AsyncLoadOp load) const;

  struct Store {
    /// What must be complete before it starts.
    enum class Order : uint8_t { Nothing, Loads, OwnStores };
    /// A subgroup fills one piece while TMA reads another.
    static constexpr unsigned fewestBuffers = 2;

    std::unique_ptr<Box> box;
    /// The stored tile, before any change of layout.
    mlir::Value source;
    /// The part that a subgroup stores at a time.
    mlir::RankedTensorType piece;
    Order order;
    /// It and the stores beside it, as of a tile that leaves in parts. TMA must
    /// make all or none, and only in launches where they are apart.
    llvm::SmallVector<mlir::Operation *> group = {};
    Expr areApart = 1;
  };
  /// The loads that TMA makes must have that in their plans.
  std::optional<Store> findStore(tt::StoreOp store) const;

  /// The writes that must follow the loads that the addresses of `loads`
  /// depend on. The producer makes its own copies of those.
  llvm::SetVector<mlir::Operation *>
  findWritesAfterAddresses(llvm::ArrayRef<tile::AsyncLoadOp> loads) const;

  /// Loads whose tiles are never live together, and share an mbarrier pipeline.
  struct Pipeline {
    int64_t bytes;
    /// A loop goes through its tiles, and not only each program.
    bool isStreaming = false;
    llvm::SmallVector<tile::AsyncLoadOp> loads = {};
  };
  llvm::SmallVector<Pipeline>
  groupLoads(llvm::ArrayRef<tile::AsyncLoadOp> loads) const;

  const AddressAnalysis &getAddresses() const { return addresses; }
  const DependenceAnalysis &getDependences() const { return dependences; }

private:
  llvm::Error checkProducer(tile::AsyncLoadOp load, bool holdsTiles) const;
  std::optional<Store> findStore(tt::StoreOp store,
                                 llvm::ArrayRef<mlir::Operation *> group) const;
  std::optional<Store::Order> findOrder(tt::StoreOp store,
                                        llvm::ArrayRef<mlir::Operation *> group,
                                        const Layout &layout) const;

  tt::FuncOp kernel;
  Partition partition;
  AddressAnalysis addresses;
  DependenceAnalysis dependences;
};

/// Whether `op` is a load that its plan gives to TMA or to the producer warps.
bool isForProducer(mlir::Operation *op);

/// The loop that has `op` in its body, if it holds no other.
mlir::scf::ForOp getInnermostLoop(mlir::Operation *op);

/// The asynchronous loads of `kernel`, those of innermost loops first.
llvm::SmallVector<tile::AsyncLoadOp> getAsyncLoads(tt::FuncOp kernel);

} // namespace kiln

#endif // KILN_ANALYSIS_TMA_H
