//===- Files.cpp - Whole files in and out ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Files.h"

#include "kiln/Bundle/Errors.h"
#include "kiln/Process/Tool.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <random>
#include <sys/resource.h>

using namespace kiln;
using namespace llvm;
namespace fs = llvm::sys::fs;

Expected<std::unique_ptr<MemoryBuffer>> kiln::readFile(StringRef path) {
  auto buffer = MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    return makeError("cannot read '{0}': {1}", path,
                     buffer.getError().message());
  return std::move(*buffer);
}

std::string kiln::resolveBeside(StringRef referrer, StringRef path) {
  if (sys::path::is_absolute(path))
    return path.str();
  SmallString<128> resolved = sys::path::parent_path(referrer);
  sys::path::append(resolved, path);
  return resolved.str().str();
}

static std::error_code writePieces(StringRef path, ArrayRef<StringRef> pieces,
                                   fs::CreationDisposition disposition) {
  std::error_code error;
  raw_fd_ostream os(path, error, disposition);
  if (error)
    return error;
  for (StringRef piece : pieces)
    os << piece;
  if (path == "-")
    os.flush();
  else
    os.close();
  error = os.error();
  os.clear_error();
  return error;
}

/// A process id would not do: containers that share a folder repeat them.
static std::string getTemporaryPath(StringRef path) {
  std::random_device random;
  return resolveBeside(
      path, formatv(".kiln-{0:x-}{1:x-}.tmp", random(), random()).str());
}

/// Writing past this limit raises a signal, which would kill a library's host.
static bool passesFileSizeLimit(ArrayRef<StringRef> pieces) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return sum_of(map_range(pieces, std::mem_fn(&StringRef::size))) >
         limit.rlim_cur;
}

static Error cannotWrite(StringRef path, std::error_code error) {
  return makeError("cannot write '{0}': {1}", path, error.message());
}

static Error replaceFiles(ArrayRef<const OutputFile *> files) {
  struct Staged {
    std::string temporary;
    std::string path;
  };
  SmallVector<Staged> staged;
  InterruptGuard guard;
  scope_exit removeLeftovers([&] {
    for (const Staged &file : staged)
      consumeError(errorCodeToError(fs::remove(file.temporary)));
  });

  for (const OutputFile *file : files) {
    if (passesFileSizeLimit(file->pieces))
      return cannotWrite(file->path,
                         std::make_error_code(std::errc::file_too_large));
    SmallString<128> resolved;
    std::string path =
        fs::real_path(file->path, resolved) ? file->path : resolved.str().str();
    staged.push_back({getTemporaryPath(path), path});
    if (std::error_code error = writePieces(staged.back().temporary,
                                            file->pieces, fs::CD_CreateNew))
      return cannotWrite(file->path, error);
  }
  for (const Staged &file : staged)
    if (std::error_code error = fs::rename(file.temporary, file.path))
      return cannotWrite(file.path, error);
  return Error::success();
}

// llvm::writeToOutput takes one file, aborts on a full disk, replaces pipes and
// links, installs signal handlers, and reads a '%' in the path as a wildcard.
Error kiln::writeFiles(ArrayRef<OutputFile> files) {
  // Pipes and devices come first: they may block, and an interrupt waits for as
  // long as there are temporary files.
  SmallVector<const OutputFile *> regular;
  for (const OutputFile &file : files) {
    if (file.path != "-" &&
        (!fs::exists(file.path) || fs::is_regular_file(file.path)))
      regular.push_back(&file);
    else if (std::error_code error =
                 writePieces(file.path, file.pieces, fs::CD_OpenExisting))
      return cannotWrite(file.path, error);
  }
  return replaceFiles(regular);
}
