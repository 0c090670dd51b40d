//===- ArgumentRaces.cpp - Races between arguments ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentRaces.h"

using namespace kiln;
using namespace kiln::exec;

void ArgumentRaces::onFence(mlir::Operation *atomic) {
  fenced = ++clock;
  if (!atomic->use_empty())
    ordered = clock;
}

bool ArgumentRaces::isOrdered(const Record &record, const Access &later,
                              DataDependence &data) const {
  const Access &earlier = record.access;
  bool isRead = later.kind == AccessKind::Read;
  if (earlier.argument == later.argument ||
      (earlier.kind == later.kind && later.kind != AccessKind::Write) ||
      !(isRead ? earlier : later).changesMemory ||
      (!isRead && record.isReadBack))
    return true;

  bool isUnobserved =
      earlier.kind == AccessKind::Atomic && earlier.op->use_empty();
  if (record.time < (isUnobserved && isRead ? ordered : fenced))
    return true;
  if (earlier.kind == AccessKind::Read && earlier.count == later.count &&
      earlier.element == later.element && !record.spread)
    return true;
  std::optional<IndexMap> elements = data.find(earlier.op, later.op);
  return elements && elements->pairs(earlier.element, later.element) &&
         !(elements->getDomain() & record.spread);
}

std::optional<ArgumentRaces::Access>
ArgumentRaces::record(const Access &access, llvm::ArrayRef<uint8_t> bytes,
                      unsigned granule, DataDependence &data) {
  for (size_t offset = 0; offset < bytes.size(); offset += granule) {
    llvm::SmallVector<Record, 2> &records = history[&bytes[offset]];
    for (const Record &record : records)
      if (!isOrdered(record, access, data))
        return record.access;

    if (access.kind == AccessKind::Write && access.changesMemory)
      records.clear();
    for (Record &record : records)
      record.isReadBack |= access.kind == AccessKind::Read &&
                           record.access.kind != AccessKind::Read &&
                           record.access.argument == access.argument;
    Record *own = llvm::find_if(records, [&](const Record &record) {
      return record.access.op == access.op &&
             record.access.argument == access.argument;
    });
    if (own == records.end()) {
      records.push_back({access, clock});
    } else if (own->time != clock) {
      *own = {access, clock};
    } else {
      own->spread |= own->access.element ^ access.element;
      own->access.changesMemory |= access.changesMemory;
      own->isReadBack = false;
    }
  }
  return std::nullopt;
}
