//===- Memory.cpp - A launch's buffers as an address space ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

#include "llvm/Support/FormatVariadic.h"

using namespace kiln;
using namespace kiln::exec;

GlobalMemory::GlobalMemory(Launch &launch, llvm::ArrayRef<Argument> arguments)
    : launch(launch), arguments(arguments) {
  for (auto [index, buffer] : llvm::enumerate(launch.buffers))
    windows.push_back({buffer.getBytes(), unsigned(index), std::nullopt});
  for (auto [index, argument] : llvm::enumerate(launch.arguments)) {
    Window &window = windows.emplace_back();
    if (argument.buffer)
      window = {launch.buffers[*argument.buffer].getBytes(), *argument.buffer,
                index};
  }
}

std::vector<ArgumentValue> GlobalMemory::getValues() const {
  return launch.getValues(
      llvm::map_to_vector(llvm::seq(launch.buffers.size()), getBase));
}

Word GlobalMemory::getTracedPointer(unsigned index) const {
  const LaunchArgument &argument = launch.arguments[index];
  return argument.bits +
         (argument.buffer ? getBase(launch.buffers.size() + index) : 0);
}

const GlobalMemory::Window *GlobalMemory::getWindow(Word address) const {
  size_t index = getWindowIndex(address);
  bool exists = index < launch.buffers.size() ||
                (index < windows.size() && windows[index].argument);
  return exists ? &windows[index] : nullptr;
}

Word GlobalMemory::getPlainAddress(Word address) const {
  const Window *window = getWindow(address);
  if (!window)
    return address;
  return address - getBase(getWindowIndex(address)) + getBase(window->buffer);
}

std::string GlobalMemory::describe(Word address) const {
  const Window *window = getWindow(address);
  if (!window)
    return llvm::formatv("address {0:x}", address);
  unsigned argument =
      window->argument.value_or(launch.getOwner(window->buffer));
  auto offset =
      static_cast<int64_t>(address - getBase(getWindowIndex(address)) -
                           launch.arguments[argument].bits);
  int64_t size = launch.buffers[window->buffer].getDType().getBytes();
  bool isWhole = offset % size == 0;
  return llvm::formatv("{0} {1} of {2}", isWhole ? "element" : "byte",
                       isWhole ? offset / size : offset,
                       describeArgument(arguments[argument], argument));
}

std::string GlobalMemory::describeStray(Word address) const {
  const Window *window = getWindow(address);
  if (!window)
    return describe(address) + ", which is in no buffer";
  return llvm::formatv("{0}, whose buffer has {1} elements", describe(address),
                       launch.buffers[window->buffer].getCount());
}

llvm::StringRef exec::getVerb(AccessKind kind) {
  if (kind == AccessKind::Atomic)
    return " updates ";
  return kind == AccessKind::Read ? " reads " : " writes ";
}
