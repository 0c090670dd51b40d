//===- Family.cpp - Finds a family's parameters ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Family.h"

#include "kiln/Bundle/Editing.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <map>

using namespace kiln;
using namespace llvm;
using Member = Family::Member;

static bool shareChip(const Kernel &a, const Kernel &b) {
  return any_of(a.targets, [&](const KernelTarget &target) {
    return std::ranges::count(b.targets, target.chip, &KernelTarget::chip);
  });
}

/// Python takes True for 1.
static bool areEqual(const Constant::Value &a, const Constant::Value &b) {
  std::optional<int64_t> integer = Constant{.value = a}.getInteger();
  return integer ? integer == Constant{.value = b}.getInteger() : a == b;
}

/// The names of the constants that callers give.
static StringSet<> findPassedConstants(ArrayRef<Member> members) {
  StringSet<> passed, arguments;
  for (const Member &member : members)
    for (const Argument &argument : member.kernel->arguments)
      arguments.insert(argument.name);
  std::map<std::pair<StringRef, StringRef>, const Constant *> firstOnChip;
  for (const Member &member : members) {
    for (const Constant &constant : member.kernel->specialization.constants) {
      if (constant.role == Constant::Role::Chosen)
        continue;
      auto differsOnChip = [&](const KernelTarget &target) {
        auto [first, isNew] =
            firstOnChip.try_emplace({constant.name, target.chip}, &constant);
        return !areEqual(first->second->value, constant.value);
      };
      if (constant.role == Constant::Role::Passed ||
          arguments.contains(constant.name) ||
          any_of(member.kernel->targets, differsOnChip))
        passed.insert(constant.name);
    }
  }
  return passed;
}

void Family::findParameters() {
  StringSet<> passed = findPassedConstants(members);
  // A name may repeat, as the empty one does. Its uses then pair up in order.
  std::map<std::pair<StringRef, unsigned>, unsigned> places;
  auto getPlace = [&](StringRef name, unsigned use) {
    auto [place, isNew] = places.try_emplace({name, use}, parameters.size());
    if (isNew)
      parameters.push_back({name});
    return place->second;
  };

  // A member that has folded less knows more of the parameters' order.
  auto ordered = to_vector(make_pointer_range(members));
  std::ranges::sort(ordered, {}, [](const Member *member) {
    return std::pair(-std::ssize(member->kernel->arguments), member->index);
  });
  for (Member &member : make_pointee_range(ordered)) {
    const Kernel &kernel = *member.kernel;
    StringMap<unsigned> uses;
    size_t end = kernel.arguments.size();
    for (size_t position = 0; position <= end; ++position) {
      for (const Constant &constant : kernel.specialization.constants)
        if (std::min<size_t>(constant.position.value_or(end), end) ==
                position &&
            constant.role != Constant::Role::Chosen &&
            passed.contains(constant.name))
          member.folded.push_back(
              {getPlace(constant.name, uses[constant.name]++), constant.value});
      if (position == end)
        break;
      const Argument &argument = kernel.arguments[position];
      unsigned place = getPlace(argument.name, uses[argument.name]++);
      parameters[place].arguments.push_back(&argument);
      member.sources.push_back(
          {place, argument.dtype.empty()
                      ? nullptr
                      : &cantFail(lookupDType(argument.dtype))});
    }
    for (const auto &[place, value] : member.folded)
      if (!is_contained(parameters[place].values, value))
        parameters[place].values.push_back(value);
  }

  // These come last, and apart from any argument of their name.
  for (Member &member : members) {
    for (StringRef name : member.kernel->specialization.gridInputs) {
      member.sources.push_back({getPlace(name, UINT_MAX), nullptr});
      parameters[member.sources.back().parameter].isGridInput = true;
    }
  }
}

/// Whether no type and no constant of a call tells the two apart.
static bool overlap(const Member &a, const Member &b) {
  for (const auto &[place, value] : a.folded)
    for (const Member::Folded &other : b.folded)
      if (other.parameter == place && !areEqual(other.value, value))
        return false;
  for (auto [source, argument] : zip(a.sources, a.kernel->arguments))
    for (auto [otherSource, other] : zip(b.sources, b.kernel->arguments))
      if (source.parameter == otherSource.parameter &&
          (source.dtype != otherSource.dtype || argument.kind != other.kind ||
           argument.lanes != other.lanes || argument.rank != other.rank))
        return false;
  return true;
}

bool Member::covers(const Member &other) const {
  auto getPlaces = [](const Member &member) {
    return map_range(member.sources, std::mem_fn(&Member::Source::parameter));
  };
  auto assumesNoMore = [](const Argument &x, const Argument &y) {
    return y.divisibility % x.divisibility == 0 &&
           (x.pointerRange == 0 || x.pointerRange == y.pointerRange) &&
           x.minElements <= y.minElements;
  };
  const Expr &guard = kernel->specialization.guard;
  return overlap(*this, other) && equal(getPlaces(*this), getPlaces(other)) &&
         std::ranges::equal(kernel->arguments, other.kernel->arguments,
                            assumesNoMore) &&
         (guard.getConstant() == 1 ||
          guard.str() == other.kernel->specialization.guard.str());
}

/// Whether `a` has a constant that matters to callers, of which `b` says
/// nothing.
static bool knowsMore(const Kernel &a, const Kernel &b) {
  return any_of(a.specialization.constants, [&](const Constant &constant) {
    return constant.role != Constant::Role::Chosen &&
           !std::ranges::count(b.arguments, constant.name, &Argument::name) &&
           !std::ranges::count(b.specialization.constants, constant.name,
                               &Constant::name);
  });
}

/// Whether a call that both take may mean another result from each.
static bool mayDiffer(const Kernel &a, const Kernel &b) {
  const Specialization &x = a.specialization, &y = b.specialization;
  if (!x.origin.empty() && !y.origin.empty())
    return x.origin != y.origin;
  if (knowsMore(a, b) || knowsMore(b, a))
    return true;
  // Descriptions that are the same give no reason to run the second.
  return x.constants == y.constants && x.guard.str() == y.guard.str() &&
         std::ranges::equal(x.tunedFor, y.tunedFor, {}, &TuningKey::value,
                            &TuningKey::value) &&
         std::ranges::equal(a.arguments, b.arguments, {},
                            &Argument::divisibility, &Argument::divisibility);
}

/// A file from Triton's cache does not say what its constants were, and a
/// launch must not guess.
void Family::numberRivals() {
  for (auto [position, a] : enumerate(members))
    for (const Member &b : ArrayRef(members).take_front(position))
      numbered =
          numbered || (overlap(a, b) && mayDiffer(*a.kernel, *b.kernel) &&
                       shareChip(*a.kernel, *b.kernel));
  if (!numbered)
    return;
  unsigned place = parameters.size();
  Parameter &number = parameters.emplace_back(numberParameter);
  StringMap<int64_t> numbers;
  for (Member &member : members) {
    StringRef origin = member.kernel->specialization.origin;
    if (origin.empty() || !numbers.contains(origin)) {
      numbers[origin] = number.values.size();
      number.values.emplace_back(numbers[origin]);
    }
    member.folded.push_back({place, numbers[origin]});
  }
}

static unsigned countAssumptions(const Member &member,
                                 ArrayRef<Family::Parameter> parameters) {
  unsigned count = member.kernel->specialization.guard.getConstant() ? 0 : 1;
  for (auto [argument, source] : zip(member.kernel->arguments, member.sources))
    count += (argument.divisibility > 1) + (argument.pointerRange != 0) +
             (!argument.isAddress() && source.dtype->bits < 64);
  // Knowing the value is more than a narrow type and a hint.
  for (const Member::Folded &folded : member.folded)
    count += parameters[folded.parameter].arguments.empty() ? 0 : 3;
  return count;
}

Family::Family(const Bundle &bundle, ArrayRef<unsigned> indices) {
  for (unsigned index : indices)
    members.push_back({&bundle.kernels[index], index});
  findParameters();
  numberRivals();
  for (Member &member : members)
    member.numAssumptions = countAssumptions(member, parameters);
}

bool Family::isPlain() const {
  const Kernel &kernel = *members.front().kernel;
  return members.size() == 1 && !hasGrid() &&
         kernel.specialization.guard.getConstant() == 1 &&
         parameters.size() == kernel.arguments.size();
}

bool Family::hasGrid() const {
  return all_of(members, [](const Member &member) {
    return member.kernel->specialization.grid.has_value();
  });
}

std::vector<Family> kiln::getFamilies(const Bundle &bundle) {
  MapVector<StringRef, SmallVector<unsigned>> groups;
  for (auto [index, kernel] : enumerate(bundle.kernels))
    groups[kernel.name].push_back(index);
  std::vector<Family> families;
  for (const auto &[name, indices] : groups)
    families.emplace_back(bundle, indices);
  return families;
}

Expected<const Family &> kiln::lookupFamily(ArrayRef<Family> families,
                                            StringRef name) {
  Expected<size_t> index = selectKernel(
      map_to_vector(families, std::mem_fn(&Family::getName)), name);
  if (!index)
    return index.takeError();
  return families[*index];
}
