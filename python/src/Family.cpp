//===- Family.cpp - Calls of a family, on tensors -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Family.h"

#include "Torch.h"

#include <bit>
#include <forward_list>

using namespace kiln::python;

/// A call's values, and all that they point to.
class Family::Call {
public:
  Call(const Family &family, const nb::args &args, const nb::kwargs &kwargs);

  llvm::SmallVector<kiln_value, 64> values;
  std::optional<kiln_dim3> block;
  Placement placement;

private:
  struct View {
    kiln_descriptor descriptor;
    llvm::SmallVector<int64_t> shape, strides;
  };

  void set(size_t position, nb::handle value);
  kiln_value read(nb::handle value);
  kiln_value readTensor(nb::handle value);
  kiln_value readView(nb::handle value);

  const Family &family;
  std::forward_list<View> views;
  llvm::SmallVector<nb::str, 0> texts;
};

/// Kiln's name for the type of a tensor's elements.
static const char *getTypeName(nb::handle dtype) {
  // It is never released, so the names in it last.
  static nb::handle known = nb::dict().release();
  nb::object name = nb::borrow<nb::dict>(known).get(dtype, nb::none());
  if (name.is_none())
    known[dtype] = name = nb::module_::import_("kiln._dtypes")
                              .attr("of_torch")(dtype)
                              .attr("name");
  return nb::cast<const char *>(name);
}

kiln_value Family::Call::readTensor(nb::handle value) {
  Tensor tensor = placement.add(value);
  return kiln_buffer(std::bit_cast<const void *>(tensor.address),
                     family.checksSizes ? getBytesLeft(tensor) : 0,
                     getTypeName(value.attr("dtype")));
}

kiln_value Family::Call::readView(nb::handle value) {
  kiln_value base = readTensor(value.attr("base"));
  View &view = views.emplace_front();
  for (nb::handle size : value.attr("shape"))
    view.shape.push_back(Integer::read(size).bits);
  for (nb::handle stride : value.attr("strides"))
    view.strides.push_back(Integer::read(stride).bits);
  if (view.shape.size() != view.strides.size())
    raiseError(PyExc_ValueError, "a descriptor needs a stride for each size");
  view.descriptor = {base.address, view.shape.data(), view.strides.data()};
  return kiln_view(&view.descriptor, view.shape.size(), base.type,
                   readDescriptorFlags(value));
}

kiln_value Family::Call::read(nb::handle value) {
  if (value.is_none())
    return kiln_none();
  if (PyLong_Check(value.ptr()))
    return kiln_integer(Integer::read(value).bits);
  if (PyFloat_Check(value.ptr()))
    return kiln_float(readFloat(value));
  if (nb::hasattr(value, "data_ptr"))
    return readTensor(value);
  if (isDescriptor(value))
    return readView(value);
  if (PyIndex_Check(value.ptr()))
    return kiln_integer(Integer::read(value).bits);
  if (nb::hasattr(value, "__float__"))
    return kiln_float(readFloat(value));
  return kiln_text(texts.emplace_back(value).c_str());
}

void Family::Call::set(size_t position, nb::handle value) {
  if (values[position].kind != KILN_VALUE_OMITTED)
    raiseError(PyExc_TypeError, "{} got two values for '{}'", family.getName(),
               family.parameters[position]);
  values[position] = read(value);
}

Family::Call::Call(const Family &family, const nb::args &args,
                   const nb::kwargs &kwargs)
    : values(family.parameters.size()), family(family) {
  auto refuse = [&](const char *format, auto detail) {
    raiseError(PyExc_TypeError, "{}({}) {}", family.getName(),
               nb::str(", ").attr("join")(family.parameters),
               nb::str(format).format(detail));
  };
  if (args.size() > values.size())
    refuse("does not take {} arguments", args.size());
  for (size_t position = 0; position < args.size(); ++position)
    set(position, args[position]);
  for (auto [name, value] : kwargs) {
    if (nb::object place = family.positions.get(name, nb::none());
        !place.is_none())
      set(nb::cast<size_t>(place), value);
    else if (name.equal(nb::str("block")))
      block = readDim3(value);
    else
      refuse("has no parameter '{}'", name);
  }
}

Family::Family(std::shared_ptr<Bundle> owner, size_t index)
    : bundle(std::move(owner)), index(index),
      info(kiln_bundle_family(bundle->get(), index)) {
  nb::list names;
  while (const kiln_parameter *parameter =
             kiln_bundle_parameter(bundle->get(), index, names.size())) {
    positions.attr("setdefault")(decode(parameter->name), names.size());
    names.append(decode(parameter->name));
  }
  parameters = nb::tuple(names);
  for (size_t member : llvm::ArrayRef(info->members, info->member_count))
    for (const Argument &argument : Kernel(bundle, member).arguments)
      checksSizes |=
          argument.min_bytes != 0 || argument.max_bytes != UINT64_MAX;
}

nb::tuple Family::getSpecializations() const {
  nb::list kernels;
  for (size_t member : llvm::ArrayRef(info->members, info->member_count))
    kernels.append(Kernel(bundle, member));
  return nb::tuple(kernels);
}

void Family::launch(std::optional<kiln_dim3> grid, const nb::args &args,
                    const nb::kwargs &kwargs) const {
  Call call(*this, args, kwargs);
  const kiln_module *module = call.placement.getModule(*bundle);
  auto *stream =
      std::bit_cast<void *>(Integer::read(call.placement.getStream()).bits);
  kiln_error *error = nullptr;
  {
    nb::gil_scoped_release release;
    error = kiln_call(module, index, stream, grid ? &*grid : nullptr,
                      call.block ? &*call.block : nullptr, call.values.data(),
                      call.values.size());
  }
  check(error);
}

Kernel Family::choose(const nb::args &args, const nb::kwargs &kwargs) const {
  Call call(*this, args, kwargs);
  size_t member = 0;
  check(kiln_choose(call.placement.getModule(*bundle), index,
                    call.values.data(), call.values.size(), &member));
  return {bundle, info->members[member]};
}
