//===- ArgumentPack.cpp - The arguments of one launch ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentPack.h"

#include "Values.h"

#include <bit>
#include <cstring>

using namespace kiln::python;

static_assert(std::endian::native == std::endian::little,
              "a narrow value is read from the start of its 64 bits");

void ArgumentPack::append(const void *value, uint32_t descriptorFlags) {
  values.push_back(value);
  flags.push_back(descriptorFlags);
}

void ArgumentPack::add(uint64_t bits) {
  append(allocator.new_object<uint64_t>(bits));
}

/// A copy of `sequence` that no conversion of an item can change.
static nb::tuple readItems(nb::handle sequence, size_t count,
                           const char *what) {
  nb::tuple items(sequence);
  if (items.size() != count)
    raiseError(PyExc_ValueError, "the kernel takes {} {}, not {}", count, what,
               items.size());
  return items;
}

void ArgumentPack::addVector(nb::handle lanes) {
  const Argument &argument = getNext();
  size_t laneBytes = argument.dtype->getBytes();
  char *start = allocator.allocate_object<char>(argument.length * laneBytes);
  char *end = start;
  for (nb::handle lane : readItems(lanes, argument.length, "values")) {
    uint64_t bits = encodeNumber(lane, *argument.dtype);
    std::memcpy(end, &bits, laneBytes);
    end += laneBytes;
  }
  append(start);
}

const int64_t *ArgumentPack::readExtents(nb::handle values) {
  size_t rank = getNext().length;
  int64_t *start = allocator.allocate_object<int64_t>(rank), *end = start;
  for (nb::handle value : readItems(values, rank, "dimensions"))
    *end++ = Integer::read(value).bits;
  return start;
}

void ArgumentPack::addDescriptor(uint64_t address, nb::handle shape,
                                 nb::handle strides, uint32_t descriptorFlags) {
  kiln_descriptor descriptor{std::bit_cast<const void *>(address),
                             readExtents(shape), readExtents(strides)};
  append(allocator.new_object<kiln_descriptor>(descriptor), descriptorFlags);
}

void ArgumentPack::raiseForNext(nb::python_error &error) const {
  bool isBadValue =
      error.matches(PyExc_ValueError) || error.matches(PyExc_OverflowError);
  bool isBadType =
      error.matches(PyExc_TypeError) || error.matches(PyExc_AttributeError);
  if ((!isBadValue && !isBadType) || values.size() == kernel.arguments.size())
    throw std::move(error);
  raiseError(isBadValue ? PyExc_ValueError : PyExc_TypeError,
             "{}, argument {} ('{}'): {}", kernel.getName(), values.size(),
             decode(getNext().name), error.value());
}

void ArgumentPack::launch(const kiln_module *module, nb::handle stream,
                          kiln_dim3 grid, const kiln_dim3 *block) const {
  auto *queue =
      std::bit_cast<void *>(stream.is_none() ? 0 : Integer::read(stream).bits);
  kiln_error *error = nullptr;
  {
    nb::gil_scoped_release release;
    error = kiln_launch_with_flags(module, kernel.index, queue, grid, block,
                                   values.data(), flags.data(), values.size());
  }
  check(error);
}

nb::tuple ArgumentPack::preview(const kiln_module *module,
                                kiln_dim3 grid) const {
  const kiln_variant *variant = nullptr;
  uint64_t blocks = 0;
  check(kiln_preview_launch(module, kernel.index, grid, nullptr, values.data(),
                            flags.data(), values.size(), &variant, &blocks));
  return nb::make_tuple(variant ? describe(*variant) : nb::none(), blocks);
}
