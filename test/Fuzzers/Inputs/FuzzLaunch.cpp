//===- FuzzLaunch.cpp - Fuzzes the reader of launch files -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "kiln/Launch/Launch.h"

using namespace kiln;

/// The argument that `entry` seems meant for, so that binding gets far.
static Argument guessArgument(const llvm::json::Value &entry) {
  Argument argument;
  argument.dtype = entry.getAsInteger() ? "i32" : "f16";
  if (const llvm::json::Object *buffer = entry.getAsObject()) {
    argument.dtype = buffer->getString("dtype").value_or("f32");
    if (const llvm::json::Array *shape = buffer->getArray("shape")) {
      argument.kind = Argument::Kind::Descriptor;
      argument.rank = shape->size();
    }
  } else if (const llvm::json::Array *lanes = entry.getAsArray()) {
    argument.kind = Argument::Kind::Vector;
    argument.lanes = lanes->size();
  } else if (!entry.getAsNull()) {
    argument.kind = Argument::Kind::Scalar;
  }
  return argument;
}

void kiln::fuzz(llvm::StringRef input) {
  std::optional<LaunchFile> file =
      llvm::expectedToOptional(LaunchFile::parse(input, "launch.json"));
  std::optional<llvm::json::Value> json =
      file ? llvm::expectedToOptional(llvm::json::parse(input)) : std::nullopt;
  if (!json)
    return;
  std::vector<Argument> arguments;
  for (const llvm::json::Value &entry :
       *json->getAsObject()->getArray("args")) {
    // The fuzzer must not open paths that it has made up, nor fill gigabytes.
    const llvm::json::Object *buffer = entry.getAsObject();
    if (buffer && (buffer->get("file") ||
                   (buffer->get("fill") && buffer->getNumber("count") > 4096)))
      return;
    arguments.push_back(guessArgument(entry));
  }
  llvm::consumeError(file->bind(arguments).takeError());
}
