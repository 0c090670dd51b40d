//===- ArgumentPack.h - The arguments of one launch -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_PYTHON_SRC_ARGUMENTPACK_H
#define KILN_PYTHON_SRC_ARGUMENTPACK_H

#include "Kernel.h"
#include "llvm/ADT/SmallVector.h"

#include <memory_resource>

namespace kiln::python {

/// Gathers a kernel's arguments in order, as kiln_launch takes them.
class ArgumentPack {
public:
  explicit ArgumentPack(const Kernel &kernel) : kernel(kernel) {}

  /// The argument that the next `add` gives a value. There must be one.
  const Argument &getNext() const {
    if (values.size() == kernel.arguments.size())
      raiseError(PyExc_TypeError, "{} takes only {} arguments",
                 kernel.getName(), values.size());
    return kernel.arguments[values.size()];
  }

  /// An address, or a scalar's bits.
  void add(uint64_t bits);
  void addVector(nb::handle lanes);
  void addDescriptor(uint64_t address, nb::handle shape, nb::handle strides,
                     uint32_t descriptorFlags);

  /// Raises `error` again. If it refuses a value, it then names the argument.
  [[noreturn]] void raiseForNext(nb::python_error &error) const;

  /// Other threads run meanwhile, as the driver waits when its queue is full.
  void launch(const kiln_module *module, nb::handle stream, kiln_dim3 grid,
              const kiln_dim3 *block = nullptr) const;
  /// The variant that `launch` would run, or None, and its number of blocks.
  nb::tuple preview(const kiln_module *module, kiln_dim3 grid) const;

private:
  void append(const void *value, uint32_t descriptorFlags = 0);
  const int64_t *readExtents(nb::handle values);

  const Kernel &kernel;
  alignas(uint64_t) std::byte inlineStorage[1024];
  std::pmr::monotonic_buffer_resource storage{inlineStorage,
                                              sizeof(inlineStorage)};
  std::pmr::polymorphic_allocator<> allocator{&storage};
  llvm::SmallVector<const void *, 64> values;
  llvm::SmallVector<uint32_t, 64> flags;
};

} // namespace kiln::python

#endif // KILN_PYTHON_SRC_ARGUMENTPACK_H
