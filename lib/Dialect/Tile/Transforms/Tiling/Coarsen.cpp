//===- Coarsen.cpp - Several programs in one block ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Tiling/Coarsen.h"
#include "Group.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

llvm::Error ProgramGrid::check(tt::FuncOp kernel) {
  if (simt::getOccupancy(kernel))
    return llvm::createStringError("programs wait for each other");
  // An op that does not vary would run once for a whole block.
  auto canShare = [](Operation *op) -> WalkResult {
    if (auto assembly = dyn_cast<tt::ElementwiseInlineAsmOp>(op))
      return success(isPure(op) && !assembly.getAsmString().contains('%'));
    if (auto load = dyn_cast<tt::LoadOp>(op))
      return success(!load.getIsVolatile());
    return success(
        op->getNumRegions() || isMemoryEffectFree(op) ||
        isa<tt::StoreOp, tt::AtomicRMWOp, tt::AssertOp, gpu::BarrierOp>(op));
  };
  if (kernel.walk(canShare).wasInterrupted())
    return llvm::createStringError("an op may tell which block it is in");
  return llvm::Error::success();
}

ProgramGrid::ProgramGrid(tt::FuncOp kernel) : kernel(kernel) {
  TileBuilder b(&kernel.front().front());
  auto numbers = llvm::map_to_vector(llvm::seq(3U), [&](unsigned axis) {
    return isolateId(b, kernel, tt::Axis(axis));
  });
  AddressAnalysis analysis(kernel);
  for (auto [axis, number] : llvm::enumerate(numbers))
    ids.push_back(
        IdPart::find(number, simt::getBlocks(kernel, axis), analysis));
  for (const IdPart &id : ids)
    detach(b, id);
}

Value ProgramGrid::detach(TileBuilder &b, const IdPart &part) {
  Value value;
  if (part.digits.empty()) {
    value = createPlaceholder(b);
    coordinates.push_back({value, part.extent});
  } else {
    Value fast = detach(b, part.digits[0]), slow = detach(b, part.digits[1]);
    // Nothing but its digits uses a part that runs in bands.
    if (part.band)
      return nullptr;
    Value width = buildLaunchValue(b, kernel, part.digits[0].extent);
    value = b.binary<arith::AddIOp>(b.binary<arith::MulIOp>(slow, width), fast);
  }
  for (Value old : part.values)
    old.replaceAllUsesWith(b.resize(value, old.getType()));
  return values[&part] = value;
}

/// Computes the coordinates of a block's first program from its id.
struct ProgramGrid::Rebuilder {
  explicit Rebuilder(ProgramGrid &grid)
      : grid(grid), b(&grid.kernel.front().front()) {}

  bool isCoarsened(const IdPart &part) const {
    return factors.lookup(grid.values.lookup(&part)) > 1 ||
           llvm::any_of(part.digits, [&](const IdPart &digit) {
             return isCoarsened(digit);
           });
  }
  /// The values that `part` has among the blocks.
  Expr count(const IdPart &part) const;
  std::array<Value, 2> divide(const IdPart &part, Value number);
  void rebuild(const IdPart &part, Value number);

  const ProgramGrid &grid;
  TileBuilder b;
  DenseMap<Value, int64_t> factors;
  SmallVector<Group> groups;
  Expr guard = 1;
};

Expr ProgramGrid::Rebuilder::count(const IdPart &part) const {
  if (!isCoarsened(part))
    return part.extent;
  if (part.digits.empty())
    return Expr::ceilDiv(part.extent, factors.at(grid.values.at(&part)));
  return count(part.digits[0]) * count(part.digits[1]);
}

std::array<Value, 2> ProgramGrid::Rebuilder::divide(const IdPart &part,
                                                    Value number) {
  auto split = [&](Value whole, Value width) {
    return std::array{b.binary<arith::RemSIOp>(whole, width),
                      b.binary<arith::DivSIOp>(whole, width)};
  };
  Value fast = buildLaunchValue(b, grid.kernel, count(part.digits[0]));
  if (!part.band)
    return split(number, fast);
  Value columns = buildLaunchValue(b, grid.kernel, count(part.digits[1]));
  auto [rest, band] =
      split(number, b.binary<arith::MulIOp>(columns, part.band));
  Value top = b.binary<arith::MulIOp>(band, part.band);
  auto [row, column] =
      split(rest, b.binary<arith::MinSIOp>(b.binary<arith::SubIOp>(fast, top),
                                           part.band));
  return {b.binary<arith::AddIOp>(top, row), column};
}

void ProgramGrid::Rebuilder::rebuild(const IdPart &part, Value number) {
  Value standIn = grid.values.lookup(&part);
  guard = guard && part.condition;
  if (!isCoarsened(part) && standIn) {
    standIn.replaceAllUsesWith(number);
  } else if (part.digits.empty()) {
    int64_t factor = factors.at(standIn);
    Value first = b.binary<arith::MulIOp>(number, factor),
          end = buildLaunchValue(b, grid.kernel, part.extent);
    groups.push_back({standIn, grid.kernel, first, end, factor});
  } else if (!part.band) {
    guard = guard && Expr::eq(part.extent % part.digits[0].extent, 0);
  }
  if (!part.digits.empty())
    for (auto [digit, value] : llvm::zip(part.digits, divide(part, number)))
      rebuild(digit, value);
}

llvm::Expected<Expr> ProgramGrid::coarsen(ArrayRef<int64_t> factors) {
  Rebuilder rebuilder(*this);
  for (auto [coordinate, factor] : llvm::zip_equal(coordinates, factors))
    rebuilder.factors[coordinate.value] = factor;
  std::array<Expr, 3> blocks;
  std::array<int64_t, 3> most{};
  for (auto [axis, id] : llvm::enumerate(ids)) {
    rebuilder.rebuild(id,
                      tt::GetProgramIdOp::create(rebuilder.b, tt::Axis(axis)));
    blocks[axis] = rebuilder.count(id);
    most[axis] = llvm::divideCeilSigned(
        getMaxPrograms(kernel, axis),
        rebuilder.factors.lookup_or(values.lookup(&id), 1));
  }
  simt::setBlocks(kernel, blocks);
  setMaxPrograms(kernel, most);

  Expr guard = rebuilder.guard;
  const Group *group = rebuilder.groups.begin();
  for (auto [coordinate, factor] : llvm::zip_equal(coordinates, factors)) {
    if (factor == 1)
      continue;
    if (llvm::Error error = converge(*group))
      return std::move(error);
    llvm::Expected<Expr> fits = merge(*group++, coordinate.extent);
    if (!fits)
      return fits.takeError();
    guard = guard && *fits;
  }
  eraseDeadOps(kernel);
  return guard;
}
