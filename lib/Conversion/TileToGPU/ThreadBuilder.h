//===- ThreadBuilder.h - Builds one thread's share of a tile op -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_TILETOGPU_THREADBUILDER_H
#define KILN_LIB_CONVERSION_TILETOGPU_THREADBUILDER_H

#include "kiln/Conversion/TileToGPU/TileToGPU.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kiln {

/// The scalars of a tile that one thread holds.
struct Fragment {
  Layout layout;
  llvm::SmallVector<mlir::Value> registers;

  /// The register for `index`. Bits that threads differ in are ignored.
  mlir::Value &operator[](IndexBits index) {
    return registers[extractBits(index, layout.span(Level::Register))];
  }
  mlir::Value operator[](IndexBits index) const {
    return registers[extractBits(index, layout.span(Level::Register))];
  }

  /// A fragment whose register for each index is `getElement(index)`.
  static Fragment build(const Layout &layout,
                        llvm::function_ref<mlir::Value(IndexBits)> getElement);
};

/// Every index made of some of `bits`, in ascending order.
llvm::SmallVector<IndexBits> eachIndex(IndexBits bits);

class ThreadBuilder : public mlir::ImplicitLocOpBuilder {
public:
  ThreadBuilder(mlir::Location loc, mlir::ConversionPatternRewriter &rewriter,
                const Distribution &distribution)
      : ImplicitLocOpBuilder(loc, rewriter), distribution(distribution),
        chip(distribution.chip), partition(distribution.partition),
        rewriter(rewriter) {}

  const Distribution &distribution;
  const Chip &chip;
  const Partition partition;

  /// The per-thread type of `tile`.
  mlir::Type convertType(mlir::Value tile) const {
    return distribution.convertType(tile.getType());
  }
  Layout getLayout(mlir::Value tile) const {
    return tile::getLayout(tile.getType(), partition);
  }

  /// The fragment of `tile`, whose per-thread value is `converted`.
  Fragment unpack(mlir::Value tile, mlir::Value converted);
  /// The fragment of a `tile` that has been converted already.
  Fragment unpack(mlir::Value tile) { return unpack(tile, getConverted(tile)); }
  mlir::Value getConverted(mlir::Value value) {
    return rewriter.getRemappedValue(value);
  }
  llvm::SmallVector<mlir::Value> getElements(mlir::Value scalarOrVector);
  /// The per-thread value of `tile`.
  mlir::Value pack(mlir::Value tile, const Fragment &fragment);
  mlir::Value makeVector(mlir::ValueRange elements);
  /// A vector of `elements`, or the only one.
  mlir::Value join(mlir::ValueRange elements);
  /// The type of what `join` makes of `count` elements.
  mlir::Type getJoinedType(size_t count, mlir::Type element);

  mlir::Value i32(int64_t value);
  mlir::Value boolean(bool value);
  mlir::Value zero(mlir::Type type);
  mlir::Value select(mlir::Value condition, mlir::Value a, mlir::Value b);
  /// A select between lists of scalars, each of which is built in a branch of
  /// its own.
  llvm::SmallVector<mlir::Value>
  choose(mlir::Value condition,
         llvm::function_ref<llvm::SmallVector<mlir::Value>()> buildThen,
         llvm::function_ref<llvm::SmallVector<mlir::Value>()> buildElse);
  /// Either condition may be null, which holds.
  mlir::Value both(mlir::Value a, mlir::Value b);

  /// The thread's number, as an i32.
  mlir::Value getThread();
  /// The XOR of images[b] over the set bits b of the subgroup's number. The
  /// chip can tell that all lanes have the same.
  mlir::Value mapSubgroup(llvm::ArrayRef<uint32_t> images);
  /// The linear map that `layout` makes from this thread's number to an index,
  /// followed by `transform`, as an i32.
  mlir::Value mapThread(const Layout &layout,
                        llvm::function_ref<uint32_t(IndexBits)> transform);
  /// The bits of the tile index that this thread stands for.
  mlir::Value getThreadIndex(const Layout &layout, IndexBits bits = ~0U);
  /// Whether this thread's index has `value` in the bits `bits`.
  mlir::Value hasIndex(const Layout &layout, IndexBits bits, IndexBits value);
  /// Whether this thread is the first of those that hold the same elements;
  /// null if there are no copies.
  mlir::Value isFirstCopy(const Layout &layout);
  /// Goes on building in a branch that only those threads take.
  void enterFirstCopy(const Layout &layout);

  /// What `pointer` points to `bytes` further on.
  mlir::Value advance(mlir::Value pointer, mlir::Value bytes);
  mlir::Value advance(mlir::Value pointer, int64_t bytes);

  /// Memory and shuffles take only numbers of whole bytes.
  mlir::Type getStorageType(mlir::Type element);
  mlir::Value toStorage(mlir::Value scalar);
  mlir::Value fromStorage(mlir::Value stored, mlir::Type element);

  /// `scalar` from the lane whose number is this one's XOR `mask`.
  mlir::Value shuffleXor(mlir::Value scalar, uint32_t mask);
  mlir::Value shuffleFrom(mlir::Value scalar, mlir::Value lane);

  /// Copies the scalar ops of `region` here, and returns what it yields.
  llvm::SmallVector<mlir::Value> apply(mlir::Region &region,
                                       mlir::ValueRange arguments);

private:
  mlir::Value mapThreadBits(llvm::ArrayRef<uint32_t> images);

  mlir::ConversionPatternRewriter &rewriter;
};

/// Moves fragments of one layout to `layout`, all at once.
llvm::SmallVector<Fragment, 1> convertLayout(ThreadBuilder &builder,
                                             llvm::ArrayRef<Fragment> sources,
                                             const Layout &layout);

/// Gives every thread the elements that the first of its copies holds.
Fragment shareFirstCopy(ThreadBuilder &builder, const Fragment &fragment);

} // namespace kiln

#endif // KILN_LIB_CONVERSION_TILETOGPU_THREADBUILDER_H
