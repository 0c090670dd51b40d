//===- SourceLines.cpp - The source that IR was made from -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Support/SourceLines.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace kiln::detail {
/// The tag of an OpaqueLoc, which prints and reports as the place in it.
struct InputPlace {};
} // namespace kiln::detail

using kiln::detail::InputPlace;

Location kiln::markAsInput(Location place) {
  return OpaqueLoc::get<InputPlace *>(nullptr, place);
}

/// Adds the source's lines in `loc`, from the innermost call outwards.
static void addLines(Location loc, SmallVectorImpl<FileLineColLoc> &stack,
                     unsigned &stepsLeft) {
  if (stepsLeft == 0)
    return;
  --stepsLeft;
  auto add = [&](Location part) { addLines(part, stack, stepsLeft); };
  TypeSwitch<LocationAttr>(loc)
      .Case([&](FileLineColRange range) {
        if (range.getStartLine() != 0)
          stack.push_back(FileLineColLoc::get(range.getFilename(),
                                              range.getStartLine(),
                                              range.getStartColumn()));
      })
      .Case([&](NameLoc named) { add(named.getChildLoc()); })
      .Case([&](CallSiteLoc call) {
        add(call.getCallee());
        add(call.getCaller());
      })
      .Case([&](FusedLoc fused) {
        size_t size = stack.size();
        for (Location part : fused.getLocations())
          if (stack.size() == size)
            add(part);
      })
      .Case([&](OpaqueLoc opaque) {
        if (opaque.getUnderlyingTypeID() != TypeID::get<InputPlace *>())
          add(opaque.getFallbackLocation());
      });
}

static SmallVector<FileLineColLoc> getCallStack(Location loc) {
  // With aliases, a short file can spell a location of any size.
  unsigned stepsLeft = 1024;
  SmallVector<FileLineColLoc> stack;
  addLines(loc, stack, stepsLeft);
  return stack;
}

FileLineColLoc kiln::findSourceLine(Location loc) {
  SmallVector<FileLineColLoc> stack = getCallStack(loc);
  return stack.empty() ? FileLineColLoc() : stack.front();
}

FileLineColLoc kiln::findKernelLine(Location loc) {
  SmallVector<FileLineColLoc> stack = getCallStack(loc);
  for (FileLineColLoc line : stack)
    if (line.getFilename() == stack.back().getFilename())
      return line;
  return {};
}

std::string kiln::citeSourceLine(Location loc) {
  FileLineColLoc line = findSourceLine(loc);
  if (!line)
    return "";
  return llvm::formatv(" ({0}:{1})", line.getFilename().getValue(),
                       line.getLine());
}

FileLineColLoc kiln::getPortableLine(Location loc) {
  if (FileLineColLoc line = findSourceLine(loc))
    return line;
  auto place = loc->findInstanceOf<FileLineColLoc>();
  return FileLineColLoc::get(loc.getContext(), "<input>",
                             place ? place.getLine() : 0, /*column=*/0);
}

Location kiln::getRemarkLoc(Location loc) {
  FileLineColLoc place = findKernelLine(loc);
  if (!place)
    place = loc->findInstanceOf<FileLineColLoc>();
  return place ? place : loc;
}
