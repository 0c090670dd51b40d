//===- Launch.cpp - A kernel call with its data ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Launch/Launch.h"

#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Launch/Npy.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace kiln;
using namespace llvm;

std::vector<ArgumentValue>
Launch::getValues(ArrayRef<uint64_t> addresses) const {
  std::vector<ArgumentValue> values;
  for (const LaunchArgument &argument : arguments) {
    ArgumentValue value{argument.bits,    0,
                        argument.lanes,   argument.shape,
                        argument.strides, argument.options};
    if (argument.buffer) {
      value.bits += addresses[*argument.buffer];
      value.extent =
          buffers[*argument.buffer].getBytes().size() - argument.bits;
    }
    values.push_back(value);
  }
  return values;
}

unsigned Launch::getOwner(unsigned buffer) const {
  return find_if(arguments,
                 [&](const LaunchArgument &a) { return a.buffer == buffer; }) -
         arguments.begin();
}

Error Launch::writeBuffers(StringRef directory) const {
  if (std::error_code error = sys::fs::create_directories(directory))
    return makeError("cannot create '{0}': {1}", directory, error.message());
  auto headers = map_to_vector(buffers, getNpyHeader);
  std::vector<OutputFile> files;
  for (auto [index, buffer] : enumerate(buffers)) {
    SmallString<128> path = directory;
    sys::path::append(path, formatv("arg{0}.npy", getOwner(index)));
    files.push_back(
        {path.str().str(), {headers[index], toStringRef(buffer.getBytes())}});
  }
  return writeFiles(files);
}

void Launch::printSummary(raw_ostream &os) const {
  for (auto [index, buffer] : enumerate(buffers)) {
    os << "arg" << getOwner(index) << ": ";
    kiln::printSummary(buffer, os);
    os << "\n";
  }
}
