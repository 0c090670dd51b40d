//===- Dispatcher.cpp - Repeats a Triton function's launches --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dispatcher.h"

#include "Values.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace kiln::python;

namespace {

/// Describes a call by a letter for each fact, and the objects that some facts
/// need: `(x, 48, BLOCK=64)` gives `(torch.float16, int, 64, b"TDiDc")`.
class KeyBuilder {
public:
  explicit KeyBuilder(nb::handle classifyTensor)
      : classifyTensor(classifyTensor) {}

  /// Gives the address if `value` is a tensor on a GPU, and else null.
  nb::object addArgument(nb::handle value);
  void addConstant(nb::handle value);
  /// For a parameter whose annotation gives its type, whatever `value` is.
  void addScalar(nb::handle value);
  nb::object finish();

private:
  void addTuple(nb::handle tuple, auto addItem);
  void addInteger(Integer integer);
  void addTensor(nb::handle tensor, nb::handle address);
  void addDivisibility(uint64_t bits) { letters += bits % 16 ? '-' : 'D'; }
  void addObject(nb::handle object) { objects.push_back(nb::borrow(object)); }

  nb::handle classifyTensor;
  llvm::SmallString<128> letters;
  llvm::SmallVector<nb::object, 64> objects;
};

} // namespace

void KeyBuilder::addTuple(nb::handle tuple, auto addItem) {
  letters += '(';
  addObject(tuple.type());
  for (nb::handle item : nb::borrow<nb::tuple>(tuple))
    (this->*addItem)(item);
  letters += ')';
}

/// Python's equality is too wide: 1 == 1.0 == True, and 0.0 == -0.0.
void KeyBuilder::addConstant(nb::handle value) {
  if (PyTuple_Check(value.ptr()))
    return addTuple(value, &KeyBuilder::addConstant);
  letters += 'c';
  addObject(value.type());
  if (PyFloat_CheckExact(value.ptr()))
    addObject(nb::int_(std::bit_cast<uint64_t>(readFloat(value))));
  else
    addObject(value);
}

void KeyBuilder::addScalar(nb::handle value) {
  if (value.is_none() || PyLong_Check(value.ptr()))
    addArgument(value);
  else
    letters += 's';
}

void KeyBuilder::addInteger(Integer integer) {
  bool isUnsigned = !integer.isNegative && integer.bits > INT64_MAX;
  letters += integer.bits == 1               ? '1'
             : isUnsigned                    ? 'u'
             : llvm::isInt<32>(integer.bits) ? 'i'
                                             : 'l';
  addDivisibility(integer.bits);
}

void KeyBuilder::addTensor(nb::handle tensor, nb::handle address) {
  letters += 'T';
  addDivisibility(Integer::read(address).bits);
  addObject(tensor.attr("dtype"));
  if (!classifyTensor.is_none())
    addObject(classifyTensor(tensor));
}

nb::object KeyBuilder::addArgument(nb::handle value) {
  if (value.is_none()) {
    letters += 'n';
  } else if (PyBool_Check(value.ptr())) {
    letters += 'b';
  } else if (PyLong_Check(value.ptr())) {
    addInteger(Integer::read(value));
  } else if (PyTuple_Check(value.ptr())) {
    addTuple(value, &KeyBuilder::addArgument);
  } else if (PyFloat_Check(value.ptr())) {
    letters += 'f';
  } else if (bool isOnGPU = readIsCUDA(value) == true;
             isOnGPU || nb::hasattr(value, "data_ptr")) {
    nb::object address = value.attr("data_ptr")();
    addTensor(value, address);
    if (isOnGPU)
      return address;
  } else if (isDescriptor(value)) {
    letters += 'd';
    addObject(value.type());
    addObject(value.attr("base").attr("dtype"));
    addObject(nb::tuple(nb::getattr(value, "block_shape")));
  } else {
    addConstant(value);
  }
  return {};
}

nb::object KeyBuilder::finish() {
  addObject(nb::bytes(letters.data(), letters.size()));
  nb::object key = stealOrThrow(PyTuple_New(objects.size()));
  for (auto [index, object] : llvm::enumerate(objects))
    PyTuple_SetItem(key.ptr(), index, object.release().ptr());
  return key;
}

Dispatcher::Dispatcher(nb::handle parameters, nb::handle constexprs,
                       nb::handle defaults, nb::handle classifyTensor,
                       nb::handle scalars)
    : names(parameters), isConstexpr(names.size()), isScalar(names.size()),
      classifyTensor(nb::borrow(classifyTensor)) {
  for (size_t position = 0; position < names.size(); ++position)
    positions[nb::handle(names[position])] = position;
  for (nb::handle position : constexprs)
    isConstexpr.at(nb::cast<size_t>(position)) = true;
  for (nb::handle position : scalars)
    isScalar.at(nb::cast<size_t>(position)) = true;
  this->defaults.update(defaults);
}

/// The value for `key`, which `dict` keeps alive, or null. A key that has no
/// hash is in no dictionary.
static nb::handle lookUp(const nb::dict &dict, nb::handle key) {
  PyObject *value = PyDict_GetItemWithError(dict.ptr(), key.ptr());
  if (!value && PyErr_Occurred()) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError))
      throw nb::python_error();
    PyErr_Clear();
  }
  return value;
}

std::optional<Dispatcher::Call> Dispatcher::bind(const nb::tuple &args,
                                                 const nb::dict &kwargs) const {
  if (args.size() > names.size())
    return std::nullopt;
  Call call{getItems(args)};
  call.values.resize(names.size());
  KeyBuilder key(classifyTensor);
  for (auto [name, value] : kwargs) {
    nb::handle position = lookUp(positions, name);
    if (!position.is_valid()) {
      key.addConstant(name);
      key.addConstant(value);
    } else if (std::exchange(call.values[nb::cast<size_t>(position)], value)
                   .is_valid()) {
      return std::nullopt;
    }
  }
  for (auto [position, value] : llvm::enumerate(call.values)) {
    if (!value.is_valid())
      value = lookUp(defaults, names[position]);
    if (!value.is_valid())
      return std::nullopt;
    nb::object address;
    if (isConstexpr[position])
      key.addConstant(value);
    else if (isScalar[position])
      key.addScalar(value);
    else
      address = key.addArgument(value);
    call.arguments.push_back(address.is_valid() ? std::move(address)
                                                : nb::borrow(value));
  }
  call.key = key.finish();
  return call;
}

void Dispatcher::remember(const nb::tuple &args, const nb::dict &kwargs,
                          nb::handle_t<Launcher> launcher, nb::handle result) {
  std::optional<Call> call = bind(args, kwargs);
  if (!call)
    return;
  try {
    known[call->key] = nb::make_tuple(launcher, result);
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_TypeError))
      throw;
  }
}

kiln_dim3 Dispatcher::readGrid(nb::handle grid, const Call &call) const {
  nb::object given = nb::borrow(grid);
  if (PyCallable_Check(grid.ptr())) {
    nb::dict bound;
    for (auto [position, value] : llvm::enumerate(call.values))
      bound[nb::handle(names[position])] = value;
    given = grid(bound);
  }
  return Launcher::readGrid(given);
}

nb::object Dispatcher::launch(nb::handle grid, nb::handle stream,
                              const nb::tuple &args,
                              const nb::dict &kwargs) const {
  std::optional<Call> call = bind(args, kwargs);
  // Another thread may clear the table during the launch.
  auto found =
      nb::borrow<nb::tuple>(call ? lookUp(known, call->key) : nb::handle());
  if (!found.is_valid())
    return nb::none();
  nb::inst_ptr<Launcher>(found[0])->launch(
      readGrid(grid, *call), stream,
      llvm::to_vector_of<nb::handle, 32>(call->arguments));
  return found[1];
}

int Dispatcher::traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self))
    return 0;
  const Dispatcher &dispatcher = *nb::inst_ptr<Dispatcher>(self);
  Py_VISIT(dispatcher.known.ptr());
  Py_VISIT(dispatcher.defaults.ptr());
  Py_VISIT(dispatcher.classifyTensor.ptr());
  return 0;
}

// The dictionaries break a cycle by clearing themselves.
const PyType_Slot Dispatcher::slots[] = {
    {Py_tp_traverse, reinterpret_cast<void *>(traverse)}, {0, nullptr}};
