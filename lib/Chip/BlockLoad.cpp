//===- BlockLoad.cpp - Rectangles that a subgroup loads -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Chip/BlockLoad.h"

using namespace kiln;

/// There are sixteen lanes, and each gets 32 bytes.
static constexpr unsigned lanes = 16, laneBytes = 32;

BlockLoad BlockLoad::getPlain(unsigned elementBytes) {
  constexpr unsigned rows = 8;
  unsigned columns = lineBytes / elementBytes, run = columns / 2 / lanes;
  Layout::Bases registers(eachBit((run - 1) | (rows - 1) * columns));
  registers.push_back(columns / 2);
  return {rows,
          {columns, registers, Layout::Bases(eachBit((lanes - 1) * run))}};
}

BlockLoad BlockLoad::getPacked(unsigned elementBytes) {
  unsigned rows = laneBytes / elementBytes;
  return {rows,
          {lanes, Layout::Bases(eachBit((rows - 1) * lanes)),
           Layout::Bases(eachBit(lanes - 1))}};
}

BlockLoad BlockLoad::getTransposed(unsigned elementBytes) {
  unsigned columns = laneBytes / elementBytes;
  return {lanes,
          {columns, Layout::Bases(eachBit(columns - 1)),
           Layout::Bases(eachBit((lanes - 1) * columns))}};
}
