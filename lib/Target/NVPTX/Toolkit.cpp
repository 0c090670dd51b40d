//===- Toolkit.cpp - Finds NVIDIA's tools ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Toolkit.h"

#include "kiln/Target/LLVM/ExternalTool.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace kiln;

/// The folder above that of `program`, following links.
static std::string getInstallation(StringRef program) {
  SmallString<128> path;
  if (sys::fs::real_path(program, path))
    path = program;
  return sys::path::parent_path(sys::path::parent_path(path)).str();
}

/// The folders that may hold a CUDA Toolkit, the most deliberate choice first.
static SmallVector<std::string> getRoots(const TargetOptions &options) {
  SmallVector<std::string> roots;
  if (!options.ptxasPath.empty())
    roots.push_back(getInstallation(options.ptxasPath));
  for (StringRef variable : {"CUDA_HOME", "CUDA_PATH"})
    if (auto root = sys::Process::GetEnv(variable); root && !root->empty())
      roots.push_back(*root);
  if (ErrorOr<std::string> ptxas = sys::findProgramByName("ptxas"))
    roots.push_back(getInstallation(*ptxas));
  roots.emplace_back("/usr/local/cuda");
  std::string self =
      sys::fs::getMainExecutable("", reinterpret_cast<void *>(&getRoots));
  roots.push_back(getInstallation(self) + "/cuda");
  return roots;
}

static Expected<std::string> findInToolkit(StringRef name, StringRef given,
                                           StringRef pathInToolkit,
                                           const TargetOptions &options) {
  SmallVector<std::string> places = getRoots(options);
  for (std::string &place : places)
    place += "/" + pathInToolkit.str();
  return findFile(name, given, places,
                  "name it with --" + name + ", or set CUDA_HOME");
}

Expected<std::string> nvptx::findPtxas(const TargetOptions &options) {
  return findInToolkit("ptxas", options.ptxasPath, "bin/ptxas", options);
}

Expected<std::string> nvptx::findLibdevice(const TargetOptions &options) {
  return findInToolkit("libdevice", options.libdevicePath,
                       "nvvm/libdevice/libdevice.10.bc", options);
}
