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

/// A matrix has eight rows of 16 bytes. Four lanes hold a word of one row each
/// or, transposed, eight lanes an element of two rows each.
std::optional<SharedTile::Transfer>
SharedTile::planMatrices(bool isTransposed) const {
  constexpr unsigned rowBytes = 16, wordBytes = 4, matrixBits = 2;
  if (element.isInteger(16)) // No fragment has that type.
    return std::nullopt;
  ArrayRef<IndexBits> lanes = layout[Level::Lane];
  Transfer matrices{planVectors().bits, {}, true, isTransposed};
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

  for (auto [position, bit] : llvm::enumerate(alongRow))
    if (getOffset(bit) != elementBytes << position)
      return std::nullopt;
  IndexBits others = (layout.span(Level::Register) | layout.threadSpan()) &
                     ~llvm::sum_of(alongRow);
  if (llvm::any_of(eachBit(others),
                   [&](IndexBits bit) { return getOffset(bit) % rowBytes; }))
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

void SharedTile::plan(bool hasMatrices) {
  transfer = planVectors();
  for (bool isTransposed : {false, true})
    if (auto matrices = hasMatrices ? planMatrices(isTransposed) : std::nullopt;
        matrices && matrices->bits.size() > transfer.bits.size())
      transfer = *matrices;
  addresses.emplace(b, base, transfer.pointed, getOffset);
}

SmallVector<IndexBits> SharedTile::getIndices(IndexBits first) const {
  return llvm::map_to_vector(combineBits(transfer.bits),
                             [&](IndexBits index) { return first | index; });
}

Value SharedTile::read(IndexBits index) {
  if (!addresses)
    plan(b.chip.hasMatrixLoad);
  if (Value known = loaded.lookup(index))
    return known;
  SmallVector<IndexBits> indices =
      getIndices(index & ~llvm::sum_of(transfer.bits));
  Value pointer = (*addresses)[indices.front()];
  Type type = VectorType::get(indices.size(), element);
  Value elements =
      transfer.isByMatrices
          ? Value(simt::LoadMatricesOp::create(b, type, pointer,
                                               transfer.isTransposed))
          : simt::LoadOp::create(b, b.getJoinedType(indices.size(), element),
                                 pointer);
  for (auto [at, value] : llvm::zip_equal(indices, b.getElements(elements)))
    loaded[at] = value;
  return loaded.at(index);
}

void SharedTile::write(const Fragment &source) {
  plan(b.chip.hasMatrixStore && !layout.hasCopies());
  Value predicate = b.isFirstCopy(layout);
  for (IndexBits first :
       eachIndex(layout.span(Level::Register) & ~llvm::sum_of(transfer.bits))) {
    auto elements = llvm::map_to_vector(
        getIndices(first), [&](IndexBits index) { return source[index]; });
    if (transfer.isByMatrices)
      simt::StoreMatricesOp::create(b, (*addresses)[first],
                                    b.makeVector(elements),
                                    transfer.isTransposed);
    else
      simt::StoreOp::create(b, (*addresses)[first], b.join(elements),
                            predicate);
  }
}
