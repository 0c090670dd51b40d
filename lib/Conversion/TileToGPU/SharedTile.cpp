//===- SharedTile.cpp - A thread's accesses to a shared tile --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SharedTile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace kiln;
using namespace mlir;

SharedAddresses::SharedAddresses(ThreadBuilder &b, Value base,
                                 const Layout &threads,
                                 std::function<uint32_t(IndexBits)> getOffset)
    : b(b), base(base), getOffset(std::move(getOffset)) {
  threadOffset = b.mapThread(threads, [&](IndexBits index) {
    swizzled |= this->getOffset(index);
    return this->getOffset(index);
  });
}

Value SharedAddresses::operator[](IndexBits index) {
  // Outside the bits that threads set, XOR is an addition, which an instruction
  // takes as an immediate.
  uint32_t offset = getOffset(index);
  Value &start = starts[offset & swizzled];
  if (!start)
    start = b.advance(
        base, arith::XOrIOp::create(b, threadOffset, b.i32(offset & swizzled)));
  return b.advance(start, offset & ~swizzled);
}

std::function<uint32_t(IndexBits)> kiln::getByteOffsets(const Layout &offsets,
                                                        unsigned elementBytes) {
  Layout::Bases inverse;
  for (IndexBits bit = 1; bit && bit <= offsets.span(Level::Offset); bit <<= 1)
    inverse.push_back(offsets.locate(bit).value_or(Place())[Level::Offset] *
                      elementBytes);
  return [inverse = Layout::shared(inverse)](IndexBits index) {
    return inverse.apply(Level::Offset, index);
  };
}

SharedTile::SharedTile(ThreadBuilder &b, Value base, const Layout &offsets,
                       Type element, const Layout &layout,
                       ArrayRef<IndexBits> preferred)
    : b(b), base(base), element(element),
      elementBytes(element.getIntOrFloatBitWidth() / 8),
      getOffset(getByteOffsets(offsets, elementBytes)), layout(layout),
      registers(preferred) {
  llvm::append_range(registers, eachBit(layout.span(Level::Register) &
                                        ~llvm::sum_of(preferred)));
}

SharedTile::Transfer SharedTile::planVectors() const {
  Transfer vectors{{}, layout};
  for (unsigned step = elementBytes; 2 * step <= b.chip.maxAccessBytes;
       step *= 2) {
    // No other bit may move an element within the vector.
    auto moving = llvm::filter_to_vector(
        eachBit(layout.span(Level::Register) | layout.threadSpan()),
        [&](IndexBits bit) { return getOffset(bit) & step; });
    if (moving.size() != 1 || getOffset(moving[0]) != step ||
        (moving[0] & layout.threadSpan()))
      break;
    vectors.bits.push_back(moving[0]);
  }
  return vectors;
}

bool SharedTile::formsRows(ArrayRef<IndexBits> alongRow) const {
  for (auto [position, bit] : llvm::enumerate(alongRow))
    if (getOffset(bit) != elementBytes << position)
      return false;
  unsigned rowBytes = elementBytes << alongRow.size();
  IndexBits others = (layout.span(Level::Register) | layout.threadSpan()) &
                     ~llvm::sum_of(alongRow);
  return llvm::all_of(eachBit(others), [&](IndexBits bit) {
    return getOffset(bit) % rowBytes == 0;
  });
}

/// A matrix has eight rows of 16 bytes. Four lanes hold a word of one row each
/// or, transposed, eight lanes an element of two rows each.
std::optional<SharedTile::Transfer>
SharedTile::planMatrices(bool isTransposed) const {
  constexpr unsigned wordBytes = 4, matrixBits = 2;
  if (element.isInteger(16)) // No fragment has that type.
    return std::nullopt;
  ArrayRef<IndexBits> lanes = layout[Level::Lane];
  Transfer matrices{planVectors().bits, {}, Transfer::Matrices, isTransposed};
  Layout::Bases alongRow, rows;
  if (isTransposed) {
    if (elementBytes != 2 || registers.empty())
      return std::nullopt;
    matrices.bits = {registers.front()};
    alongRow.assign(lanes.drop_front(2));
    rows = {registers.front(), lanes[0], lanes[1]};
  } else {
    if (elementBytes > wordBytes ||
        elementBytes << matrices.bits.size() != wordBytes)
      return std::nullopt;
    alongRow = matrices.bits;
    llvm::append_range(alongRow, lanes.take_front(2));
    rows.assign(lanes.drop_front(2));
  }

  if (!formsRows(alongRow))
    return std::nullopt;

  size_t rowBits = rows.size();
  for (IndexBits bit : registers) {
    if (rows.size() < rowBits + matrixBits &&
        !llvm::is_contained(matrices.bits, bit)) {
      matrices.bits.push_back(bit);
      rows.push_back(bit);
    }
  }
  rows.resize(lanes.size());
  matrices.pointed = Layout::distributed({}, rows, layout[Level::Subgroup]);
  return matrices;
}

/// A group of lanes has the columns of a matrix, each of 8 bytes. They point to
/// as many bytes of a row each.
std::optional<SharedTile::Transfer> SharedTile::planColumns() const {
  constexpr unsigned pieceBytes = 8;
  if (elementBytes > 2 || element.isInteger(16))
    return std::nullopt;
  unsigned pieceBits = llvm::Log2_32(pieceBytes / elementBytes);
  unsigned groupBits = llvm::Log2_32(b.chip.transposedLoadColumns);
  ArrayRef<IndexBits> lanes = layout[Level::Lane];
  if (registers.size() < pieceBits || !formsRows(lanes.take_front(pieceBits)))
    return std::nullopt;
  Layout::Bases rows(ArrayRef(registers).take_front(pieceBits));
  Layout::Bases pointing(lanes.take_front(groupBits).drop_front(pieceBits));
  llvm::append_range(pointing, rows);
  llvm::append_range(pointing, lanes.drop_front(groupBits));
  return Transfer{rows,
                  Layout::distributed({}, pointing, layout[Level::Subgroup]),
                  Transfer::Columns};
}

void SharedTile::plan(bool hasMatrices, bool hasColumns) {
  transfer = planVectors();
  auto offer = [&](const std::optional<Transfer> &other) {
    if (other && other->bits.size() > transfer.bits.size())
      transfer = *other;
  };
  if (hasMatrices && isConverged)
    for (bool isTransposed : {false, true})
      offer(planMatrices(isTransposed));
  if (hasColumns && isConverged)
    offer(planColumns());
  addresses.emplace(b, base, transfer.pointed, getOffset);
}

SmallVector<IndexBits> SharedTile::getIndices(IndexBits first) const {
  return llvm::map_to_vector(combineBits(transfer.bits),
                             [&](IndexBits index) { return first | index; });
}

Value SharedTile::load(Value pointer) {
  unsigned count = 1U << transfer.bits.size();
  Type vector = VectorType::get(count, element);
  switch (transfer.kind) {
  case Transfer::Vectors:
    return simt::LoadOp::create(b, b.getJoinedType(count, element), pointer);
  case Transfer::Matrices:
    return simt::LoadMatricesOp::create(b, vector, pointer,
                                        transfer.isTransposed);
  case Transfer::Columns:
    return simt::LoadColumnsOp::create(b, vector, pointer);
  }
  llvm_unreachable("unknown kind of transfer");
}

Value SharedTile::read(IndexBits index) {
  if (!addresses)
    plan(b.chip.hasMatrixLoad, b.chip.transposedLoadColumns != 0);
  if (Value known = loaded.lookup(index))
    return known;
  SmallVector<IndexBits> indices =
      getIndices(index & ~llvm::sum_of(transfer.bits));
  Value elements = load((*addresses)[indices.front()]);
  for (auto [at, value] : llvm::zip_equal(indices, b.getElements(elements)))
    loaded[at] = value;
  return loaded.at(index);
}

void SharedTile::write(const Fragment &source) {
  plan(b.chip.hasMatrixStore && !layout.hasCopies(), /*hasColumns=*/false);
  Value writes = b.isFirstCopy(layout);
  for (IndexBits first :
       eachIndex(layout.span(Level::Register) & ~llvm::sum_of(transfer.bits))) {
    auto elements = llvm::map_to_vector(
        getIndices(first), [&](IndexBits index) { return source[index]; });
    if (transfer.kind == Transfer::Matrices)
      simt::StoreMatricesOp::create(b, (*addresses)[first],
                                    b.makeVector(elements),
                                    transfer.isTransposed);
    else
      simt::StoreOp::create(b, (*addresses)[first], b.join(elements), writes);
  }
}
