//===- TemporaryDirectory.h - A directory for one test ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_UNITTESTS_TEMPORARYDIRECTORY_H
#define KILN_UNITTESTS_TEMPORARYDIRECTORY_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

namespace kiln {

class TemporaryDirectory {
public:
  TemporaryDirectory() {
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("kiln", path));
  }
  ~TemporaryDirectory() {
    EXPECT_FALSE(llvm::sys::fs::remove_directories(path));
  }

  std::string operator/(llvm::StringRef name) const {
    return (path + "/" + name).str();
  }

private:
  llvm::SmallString<128> path;
};

} // namespace kiln

#endif // KILN_UNITTESTS_TEMPORARYDIRECTORY_H
