//===- FilesTest.cpp - Tests of whole-file output -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Files.h"

#include "../ErrorMatchers.h"
#include "../TemporaryDirectory.h"

#include <filesystem>

using namespace kiln;

static std::string contents(const std::string &path) {
  return valueOf(readFile(path))->getBuffer().str();
}

TEST(Files, AFailureLeavesTheDirectoryAsItWas) {
  TemporaryDirectory directory;
  ASSERT_TRUE(succeeds(writeFile(directory / "a", "old")));
  EXPECT_TRUE(failsWith(writeFiles({{directory / "a", {"new"}},
                                    {directory / "b", {"new"}},
                                    {directory / "missing/c", {"new"}}}),
                        "missing/c': No such file"));
  EXPECT_EQ(contents(directory / "a"), "old");
  EXPECT_EQ(
      std::distance(std::filesystem::directory_iterator(directory / ""), {}),
      1);
}

TEST(Files, WritesThroughALinkInAnOddlyNamedDirectory) {
  TemporaryDirectory directory;
  std::filesystem::create_directory(directory / "100% é");
  std::filesystem::create_symlink("100% é/a", directory / "link");
  ASSERT_TRUE(succeeds(writeFile(directory / "100% é/a", "old")));
  ASSERT_TRUE(
      succeeds(writeFiles(OutputFile{directory / "link", {"n", "ew"}})));
  EXPECT_EQ(contents(directory / "100% é/a"), "new");
}

TEST(Files, RefusesADirectory) {
  TemporaryDirectory directory;
  EXPECT_TRUE(failsWith(writeFile(directory / "", "x"), "Is a directory"));
  EXPECT_TRUE(failsWith(readFile(directory / ""), "Is a directory"));
}
