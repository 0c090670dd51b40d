//===- Launch.h - A kernel call with its data -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A launch file (docs/launch-files.md) is read in two steps, since it may name
// the kernel whose arguments give its numbers their types:
//
//   file = LaunchFile::read(path)
//   family = lookupFamily(families, file.getKernelName())
//   kernel = file.choose(family, members)
//   launch = file.bind(kernel)
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAUNCH_LAUNCH_H
#define KILN_LAUNCH_LAUNCH_H

#include "kiln/Bundle/Family.h"
#include "kiln/Launch/Buffer.h"
#include "llvm/Support/JSON.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// The value of one argument, before its buffer has an address.
struct LaunchArgument {
  /// An index into `Launch::buffers`. Absent for numbers and null pointers.
  std::optional<unsigned> buffer = {};
  /// A scalar's bits zero-extended, or the offset in bytes into `buffer`.
  uint64_t bits = 0;
  /// The bits of each lane of a vector.
  std::vector<uint64_t> lanes = {};
  /// A descriptor's sizes and strides, in elements.
  std::vector<int64_t> shape = {};
  std::vector<int64_t> strides = {};
  DescriptorOptions options = {};
};

/// A call of a kernel with its data in host memory, as every device takes it.
/// Running it changes the buffers in place.
struct Launch {
  Dim3 grid = {1, 1, 1};
  std::optional<Dim3> block = {};
  std::vector<LaunchArgument> arguments = {};
  std::vector<Buffer> buffers = {};

  /// The arguments' values when buffer i lies at `addresses[i]`. They refer to
  /// this launch.
  std::vector<ArgumentValue>
  getValues(llvm::ArrayRef<uint64_t> addresses) const;

  /// The first argument that points into `buffers[buffer]`.
  unsigned getOwner(unsigned buffer) const;

  /// Writes each buffer as `directory/argN.npy`, N being its owner. Creates the
  /// directory, and leaves no partial output.
  llvm::Error writeBuffers(llvm::StringRef directory) const;
  /// Prints one line for each buffer.
  void printSummary(llvm::raw_ostream &os) const;
};

/// A launch file that has not yet met its kernel. Every error names the file.
class LaunchFile {
public:
  static llvm::Expected<LaunchFile> read(llvm::StringRef path);
  /// `path` names the text in messages, and .npy files are found beside it.
  static llvm::Expected<LaunchFile> parse(llvm::StringRef text,
                                          llvm::StringRef path);

  /// Empty if the file names no kernel.
  llvm::StringRef getKernelName() const { return kernelName; }

  /// The one of `candidates` that best suits the file's arguments and
  /// constants. This makes no buffer.
  llvm::Expected<const Kernel &>
  choose(const Family &family,
         llvm::ArrayRef<const Family::Member *> candidates) const;

  /// Makes the buffers, and checks each value against its argument's type and
  /// hints. Without a grid in the file, the kernel's own is taken.
  llvm::Expected<Launch> bind(const Kernel &kernel) const;
  llvm::Expected<Launch> bind(llvm::ArrayRef<Argument> arguments) const {
    return bind(Kernel{.arguments = arguments});
  }

private:
  LaunchFile() = default;
  llvm::Error checkConstants(const Kernel &kernel) const;
  llvm::Expected<Dim3> getGrid(const Kernel &kernel,
                               std::vector<ArgumentValue> values) const;

  std::string path;
  std::string kernelName;
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  llvm::json::Array entries;
  std::map<std::string, Constant::Value, std::less<>> constants;
};

} // namespace kiln

#endif // KILN_LAUNCH_LAUNCH_H
