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
  };
  /// The error says why a producer warp cannot start `load`.
  llvm::Expected<Load> findLoad(tile::AsyncLoadOp load) const;

  struct Store {
    /// What must be complete before it starts.
    enum class Order : uint8_t { Nothing, Loads, OwnStores };
    /// A subgroup fills one piece while TMA reads the other.
    static constexpr unsigned piecesPerWarp = 2;

    std::unique_ptr<Box> box;
    /// The stored tile, before any change of layout.
    mlir::Value source;
    /// The part that a subgroup stores at a time.
    mlir::RankedTensorType piece;
    Order order;
  };
  /// The loads that TMA makes must have that in their plans.
  std::optional<Store> findStore(tt::StoreOp store) const;

  /// The writes that must follow the scalar loads that the addresses of `loads`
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
  std::optional<Store::Order> findOrder(tt::StoreOp store,
                                        const Layout &layout) const;

  tt::FuncOp kernel;
  Partition partition;
  AddressAnalysis addresses;
  DependenceAnalysis dependences;
};

/// The loop that has `op` in its body, if it holds no other.
mlir::scf::ForOp getInnermostLoop(mlir::Operation *op);

/// The asynchronous loads of `kernel`, those of innermost loops first.
llvm::SmallVector<tile::AsyncLoadOp> getAsyncLoads(tt::FuncOp kernel);

/// The scalar ops and the control flow that some ops depend on, for the
/// producer warp to run on its own.
class ProducerSlice {
public:
  /// Fails if they depend on more, such as a reduction or an atomic.
  static std::optional<ProducerSlice>
  find(llvm::ArrayRef<mlir::Operation *> roots);

  bool contains(mlir::Operation *op) const { return ops.contains(op); }
  bool contains(mlir::Value value) const { return values.contains(value); }
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops.getArrayRef(); }

private:
  void add(mlir::Operation *op);

  llvm::SetVector<mlir::Operation *> ops;
  llvm::SetVector<mlir::Value> values;
};

} // namespace kiln

#endif // KILN_ANALYSIS_TMA_H
