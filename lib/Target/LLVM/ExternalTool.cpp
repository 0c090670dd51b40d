//===- ExternalTool.cpp - Runs a vendor's program -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/LLVM/ExternalTool.h"

#include "kiln/Bundle/Files.h"
#include "kiln/Process/Tool.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FileSystem.h"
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

/// ptxas and ocloc report success also if they could not write all of their
/// output, which is an ELF file.
static bool isCutShort(StringRef output) {
  if (!output.starts_with(ELF::ElfMagic))
    return output.empty();
  std::optional file = expectedToOptional(object::ELF64LEFile::create(output));
  if (!file || errorToBool(file->program_headers().takeError()))
    return true;
  std::optional sections = expectedToOptional(file->sections());
  return !sections || any_of(*sections, [&](const auto &section) {
    return (section.sh_type == ELF::SHT_PROGBITS ||
            section.sh_type == ELF::SHT_STRTAB) &&
           section.sh_offset + section.sh_size > output.size();
  });
}

/// Empty if there is no such file.
static std::string readText(StringRef path) {
  std::optional file = expectedToOptional(kiln::readFile(path));
  return file ? (*file)->getBuffer().str() : "";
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
  InterruptGuard guard;
  SmallString<128> folder;
  if (Error error = createTemporaryFolder(folder))
    return error;
  scope_exit cleanUp([&] { (void)sys::fs::remove_directories(folder); });
  std::string inputPath = (folder + "/input." + inputExtension).str();
  // ocloc adds an extension to most other names.
  std::string outputPath = (folder + "/output.out").str();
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
  sys::ProcessInfo process = sys::ExecuteNoWait(
      program, command, /*Env=*/std::nullopt,
      {StringRef(), printedPath, logPath}, /*MemoryLimit=*/0, &reason);
  if (process.Pid == sys::ProcessInfo::InvalidPid)
    return createStringError("'" + program + "' failed: " + reason);
  guard.adopt(process.Pid);
  int status = sys::Wait(process, std::nullopt, &reason).ReturnCode;

  // The folder is gone by the time that anyone reads its name.
  std::string log = join(split(readText(logPath), (folder + "/").str()), "");
  std::string bytes = readText(outputPath);
  if (status != 0 && !(log + reason).empty())
    return createStringError("'" + program +
                             "' failed: " + StringRef(log + reason).trim());
  if (status != 0 || isCutShort(bytes))
    return createStringError(
        "'" + program + "' failed to write its output in '" +
        sys::path::parent_path(folder) +
        "'; is the disk full, or the size of files limited?");
  return ToolOutput{std::move(bytes), std::move(log)};
}
