//===- ExternalTool.cpp - Runs a vendor's program -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/LLVM/ExternalTool.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <cstdlib>

using namespace llvm;

Expected<std::string> kiln::findFile(StringRef name, StringRef given,
                                     ArrayRef<std::string> places,
                                     const Twine &advice) {
  if (!given.empty()) {
    if (sys::fs::is_regular_file(given))
      return given.str();
    return createStringError("cannot find " + name + " at '" + given + "'");
  }
  for (const std::string &path : places)
    if (sys::fs::is_regular_file(path))
      return path;
  return createStringError("cannot find " + name + "; " + advice +
                           ". It is not at:\n  " + join(places, "\n  "));
}

static Expected<std::string> readFile(StringRef path) {
  auto buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    return createFileError(path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

/// Not `writeToOutput`, which installs signal handlers in the host's process.
static Error writeFile(StringRef path, StringRef bytes) {
  std::error_code error;
  raw_fd_ostream stream(path, error);
  if (!error) {
    stream << bytes;
    stream.close();
    error = stream.error();
    stream.clear_error();
  }
  return error ? createFileError(path, error) : Error::success();
}

/// Not `createUniqueDirectory`, which reads a '%' in TMPDIR as a wildcard. The
/// path is absolute, so that no program takes it for a flag.
static Error createTemporaryFolder(SmallString<128> &folder) {
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  (void)sys::fs::make_absolute(folder);
  std::string pattern = (folder + "/kiln-XXXXXX").str();
  if (!mkdtemp(pattern.data()))
    return createStringError("cannot create a temporary folder in '" + folder +
                             "': " + errnoAsErrorCode().message());
  folder = pattern;
  return Error::success();
}

Expected<kiln::ToolOutput> kiln::runExternalTool(StringRef program,
                                                 ArrayRef<StringRef> arguments,
                                                 StringRef input,
                                                 StringRef inputExtension,
                                                 StringRef outputFlag) {
  SmallString<128> folder;
  if (Error error = createTemporaryFolder(folder))
    return error;
  scope_exit cleanUp([&] { (void)sys::fs::remove_directories(folder); });
  std::string inputPath = (folder + "/input." + inputExtension).str();
  std::string outputPath = (folder + "/output").str();
  std::string logPath = (folder + "/log").str();
  if (Error error = writeFile(inputPath, input))
    return error;

  SmallVector<StringRef> command{program};
  append_range(command, arguments);
  command.push_back(inputPath);
  if (!outputFlag.empty())
    command.append({outputFlag, outputPath});
  StringRef printedPath = outputFlag.empty() ? outputPath : logPath;
  std::string reason;
  int status =
      sys::ExecuteAndWait(program, command, /*Env=*/std::nullopt,
                          {StringRef(), printedPath, logPath},
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &reason);
  // The folder is gone by the time that anyone reads its name.
  std::string log = expectedToOptional(readFile(logPath)).value_or("");
  log = join(split(log, (folder + "/").str()), "");
  if (status != 0)
    return createStringError("'" + program +
                             "' failed: " + StringRef(log + reason).trim());

  Expected<std::string> bytes = readFile(outputPath);
  if (!bytes)
    return bytes.takeError();
  return ToolOutput{std::move(*bytes), std::move(log)};
}
