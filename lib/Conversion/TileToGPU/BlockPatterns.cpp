//===- BlockPatterns.cpp - Rectangles of a surface ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "kiln/Chip/BlockLoad.h"

using namespace kiln;
using namespace mlir;

static Value add(ThreadBuilder &b, Value lhs, Value rhs) {
  return b.createOrFold<arith::AddIOp>(lhs, rhs);
}

static Values loadBlocks(tile::LoadBlocksOp op, tile::LoadBlocksOp::Adaptor in,
                         ThreadBuilder &b) {
  Type element = op.getType().getElementType();
  unsigned bytes = element.getIntOrFloatBitWidth() / 8;
  BlockLoad load = op.getTransposed() ? BlockLoad::getTransposed(bytes)
                   : op.getPacked()   ? BlockLoad::getPacked(bytes)
                                      : BlockLoad::getPlain(bytes);
  ArrayRef<int64_t> shape = op.getType().getShape();
  IndexBits rows = axisBits(shape, op.getTransposed()),
            columns = axisBits(shape, !op.getTransposed());
  auto getX = [&](IndexBits i) { return extractBits(i, columns) * bytes; };
  auto getY = [&](IndexBits i) { return extractBits(i, rows); };
  auto held = llvm::map_to_vector(load.fragment.registers, [&](IndexBits bit) {
    return depositBits(bit / load.fragment.columns, rows) |
           depositBits(bit % load.fragment.columns, columns);
  });

  Layout layout = b.getLayout(op);
  const auto &subgroups = layout[Level::Subgroup];
  Value x =
      add(b, in.getX(), b.mapSubgroup(llvm::map_to_vector(subgroups, getX)));
  Value y =
      add(b, in.getY(), b.mapSubgroup(llvm::map_to_vector(subgroups, getY)));
  Fragment tile{layout, Values(layout.size(Level::Register))};
  for (IndexBits first :
       eachIndex(layout.span(Level::Register) & ~llvm::sum_of(held))) {
    Value block = simt::LoadBlockOp::create(
        b, VectorType::get(1 << held.size(), element), in.getBase(),
        in.getWidth(), in.getHeight(), in.getPitch(),
        add(b, x, b.i32(getX(first))), add(b, y, b.i32(getY(first))),
        op.getPacked(), op.getTransposed());
    for (auto [index, value] :
         llvm::zip_equal(combineBits(held), b.getElements(block)))
      tile[first | index] = value;
  }
  return {b.pack(op, tile)};
}

/// The subgroups take the rectangles in turn. Those that are left over fall
/// below the surface.
static Values prefetchBlocks(tile::PrefetchBlocksOp op,
                             tile::PrefetchBlocksOp::Adaptor in,
                             ThreadBuilder &b) {
  unsigned rows = BlockLoad::getPlain(/*elementBytes=*/1).rows;
  unsigned across = llvm::divideCeil(op.getBytes(), BlockLoad::lineBytes);
  auto getX = [&](unsigned piece) -> uint32_t {
    return piece % across * BlockLoad::lineBytes;
  };
  auto getY = [&](unsigned piece) { return piece / across * rows; };
  SmallVector<IndexBits> subgroups = eachBit(b.partition.subgroups - 1);
  Value x =
      add(b, in.getX(), b.mapSubgroup(llvm::map_to_vector(subgroups, getX)));
  Value y =
      add(b, in.getY(), b.mapSubgroup(llvm::map_to_vector(subgroups, getY)));
  for (unsigned piece = 0; getY(piece) < op.getRows();
       piece += b.partition.subgroups)
    simt::PrefetchBlockOp::create(
        b, in.getBase(), in.getWidth(), in.getHeight(), in.getPitch(),
        add(b, x, b.i32(getX(piece))), add(b, y, b.i32(getY(piece))));
  return {};
}

void kiln::populateBlockPatterns(const Distribution &distribution,
                                 RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, loadBlocks, prefetchBlocks);
}
