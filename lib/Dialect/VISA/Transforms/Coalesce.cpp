//===- Coalesce.cpp - Remove copies between variables ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Liveness.h"
#include "kiln/Dialect/VISA/Transforms/Passes.h"

#include <map>

namespace kiln::visa {
#define GEN_PASS_DEF_COALESCEPASS
#include "kiln/Dialect/VISA/Transforms/Passes.h.inc"
} // namespace kiln::visa

using namespace mlir;
using namespace kiln::visa;

namespace {
/// A byte of a declared variable.
struct Place {
  bool operator==(const Place &) const = default;

  Value variable;
  int offset = 0;
};

struct Copy {
  Place to;
  Place from;
};

class Coalescer {
public:
  explicit Coalescer(KernelOp kernel) : kernel(kernel), liveness(kernel) {}

  void run();

private:
  Place getHome(Place place) const;
  bool isRedundant(Operation *op) const;
  bool canMerge(Value guest, Place home) const;
  bool destroys(Value writer, Value other) const;
  void move(Value guest, Place home);
  void merge(Place first, Place second);
  void rewrite();

  KernelOp kernel;
  Liveness liveness;
  /// Where each variable starts in the one that will be declared for it.
  DenseMap<Value, Place> homes;
  /// The inverse, for those that will be declared.
  llvm::MapVector<Value, SmallVector<Value, 1>> members;
};
} // namespace

static Place getStart(RegionOp region) {
  Variable variable(region.getVariable());
  return {variable.base,
          static_cast<int>(variable.baseOffset +
                           region.getOffset() * getBytes(variable.type))};
}

/// What `op` copies, if it moves adjacent bytes without changing them.
static std::optional<Copy> getCopy(Operation *op) {
  auto mov = dyn_cast<AluOp>(op);
  if (!mov || mov.getOpcode() != Opcode::MOV || mov.getPredicate())
    return std::nullopt;
  auto to = mov.getDestination().getDefiningOp<RegionOp>();
  auto from = mov.getSources()[0].getDefiningOp<RegionOp>();
  auto isDense = [&](RegionOp region) {
    return region && !region.getNegated() && !region.getAbsolute() &&
           (mov.getSize() == 1 ||
            (region.getRowStride() == 1 && region.getWidth() == 1));
  };
  if (!isDense(to) || !isDense(from) ||
      getElementType(to) != getElementType(from))
    return std::nullopt;
  return Copy{getStart(to), getStart(from)};
}

static int getSize(Value variable) {
  return static_cast<int>(Variable(variable).getSizeInBytes());
}

static bool isObserved(Value variable) {
  return variable.getDefiningOp<DeclOp>().getObserved();
}

Place Coalescer::getHome(Place place) const {
  Place home = homes.at(place.variable);
  return {home.variable, home.offset + place.offset};
}

bool Coalescer::isRedundant(Operation *op) const {
  std::optional<Copy> copy = getCopy(op);
  return copy && getHome(copy->to) == getHome(copy->from);
}

/// Whether a write to `writer` destroys a value of `other`, in their homes.
bool Coalescer::destroys(Value writer, Value other) const {
  int distance = homes.at(writer).offset - homes.at(other).offset;
  Span whole{0, getSize(other)};
  if (!whole.overlaps(Span{0, getSize(writer)} + distance))
    return false;
  return llvm::any_of(liveness.getAccesses(writer), [&](const Access &access) {
    Span span = access.span + distance;
    return access.isWrite && span.overlaps(whole) &&
           (liveness.reachesWaitingChannels(access, other) ||
            (!isRedundant(access.op) &&
             liveness.wouldDestroy(access, other, span)));
  });
}

/// Whether `guest` has a legal place at `home`, whatever the two hold.
bool Coalescer::canMerge(Value guest, Place home) const {
  auto isInput = [](Value variable) {
    return llvm::any_of(variable.getUsers(), llvm::IsaPred<InputOp>);
  };
  // Being aligned to its size keeps a small variable within one register.
  unsigned alignment = std::max(Variable(guest).baseAlignment,
                                getBytes(getAlignment(getSize(guest))));
  return guest != home.variable && !isObserved(guest) && home.offset >= 0 &&
         home.offset + getSize(guest) <= getSize(home.variable) &&
         home.offset % alignment == 0 && !isInput(guest) &&
         !isInput(home.variable);
}

void Coalescer::move(Value guest, Place home) {
  int distance = home.offset - homes[guest].offset;
  for (Value member : members[guest])
    homes[member] = {home.variable, homes[member].offset + distance};
}

void Coalescer::merge(Place first, Place second) {
  auto rank = [](Value variable) {
    return std::pair(getSize(variable), isObserved(variable));
  };
  if (rank(first.variable) < rank(second.variable))
    std::swap(first, second);
  Value guest = second.variable;
  Place home{first.variable, first.offset - second.offset};
  if (!canMerge(guest, home))
    return;

  move(guest, home);
  for (Value arriving : members[guest])
    for (Value resident : members[home.variable])
      if (destroys(arriving, resident) || destroys(resident, arriving))
        return move(guest, {guest, 0});
  members[home.variable].append(std::exchange(members[guest], {}));
  auto host = home.variable.getDefiningOp<DeclOp>();
  host.setAlignment(std::max(host.getAlignment(),
                             guest.getDefiningOp<DeclOp>().getAlignment()));
}

/// Gives every operand of a merged variable its home, as a whole.
void Coalescer::rewrite() {
  Block &entry = kernel.getBody().front();
  for (auto &[host, guests] : llvm::reverse(members))
    if (guests.size() > 1 || isObserved(host))
      host.getDefiningOp()->moveBefore(&entry, entry.begin());

  OpBuilder b(kernel.getContext());
  DenseMap<std::pair<Value, ElementType>, Value> aliases;
  // Points `use` to its home, and returns by how many bytes it has moved.
  auto redirect = [&](OpOperand &use) -> unsigned {
    Variable old(use.get());
    Place home = getHome({old.base, static_cast<int>(old.baseOffset)});
    if (members[home.variable].size() == 1)
      return 0;
    Value &alias = aliases[{home.variable, old.type}];
    b.setInsertionPointAfterValue(home.variable);
    if (!alias)
      alias = Variable(home.variable).type == old.type
                  ? home.variable
                  : AliasOp::create(b, home.variable.getLoc(), home.variable, 0,
                                    getSize(home.variable) / getBytes(old.type),
                                    old.type);
    use.set(alias);
    return home.offset;
  };
  for (Operation &op : kernel.getBody().getOps()) {
    if (auto region = dyn_cast<RegionOp>(op))
      region.setOffset(region.getOffset() +
                       redirect(region.getVariableMutable()) /
                           getBytes(getElementType(region)));
    else if (auto pointer = dyn_cast<AddrAddOp>(op))
      pointer.setOffset(pointer.getOffset() +
                        redirect(pointer.getVariableMutable()));
    else if (auto indirect = dyn_cast<IndirectOp>(op))
      redirect(indirect.getVariableMutable());
  }
}

void Coalescer::run() {
  std::multimap<unsigned, Operation *, std::greater<>> copies;
  for (auto [number, block] : llvm::enumerate(kernel.getBody())) {
    for (Operation &op : block) {
      if (auto decl = dyn_cast<DeclOp>(op)) {
        homes[decl] = {decl};
        members[decl] = {decl};
      } else if (getCopy(&op)) {
        copies.emplace(liveness.getDepth(number), &op);
      }
    }
  }
  for (Operation *op : llvm::make_second_range(copies)) {
    Copy copy = *getCopy(op);
    merge(getHome(copy.to), getHome(copy.from));
  }
  for (Operation *op : llvm::make_second_range(copies))
    if (isRedundant(op))
      op->erase();
  rewrite();
}

namespace {
struct CoalescePass : kiln::visa::impl::CoalescePassBase<CoalescePass> {
  void runOnOperation() override { Coalescer(getOperation()).run(); }
};
} // namespace
