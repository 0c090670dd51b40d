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
//   kernel = bundle.lookupKernel(file.getKernelName())
//   launch = file.bind(kernel.arguments)
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAUNCH_LAUNCH_H
#define KILN_LAUNCH_LAUNCH_H

#include "kiln/Bundle/LaunchPlan.h"
#include "kiln/Launch/Buffer.h"
#include "llvm/Support/JSON.h"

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

  /// Makes the buffers, and checks each value against its argument's type and
  /// hints.
  llvm::Expected<Launch> bind(llvm::ArrayRef<Argument> arguments) const;

private:
  LaunchFile() = default;

  std::string path;
  std::string kernelName;
  Dim3 grid = {1, 1, 1};
  std::optional<Dim3> block;
  llvm::json::Array entries;
};

} // namespace kiln

#endif // KILN_LAUNCH_LAUNCH_H
