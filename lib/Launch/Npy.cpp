//===- Npy.cpp - NumPy's array files --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The format is that of `numpy.lib.format`: a magic string, a version, the
// length of a header, and the header, which is a Python dictionary:
//
//   {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
//
//===----------------------------------------------------------------------===//

#include "kiln/Launch/Npy.h"

#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace kiln;
using namespace llvm;

static constexpr StringLiteral magic = "\x93NUMPY";
/// NumPy's own limit.
static constexpr size_t maxRank = 64;

namespace {
struct Header {
  /// A byte order and a type code, such as "<f4".
  StringRef descr;
  bool isFortranOrder = false;
  SmallVector<uint64_t> shape;
};
} // namespace

/// The text that follows `key` in a Python dictionary, or nothing.
static StringRef findValue(StringRef dictionary, StringRef key) {
  StringRef rest = dictionary.split(key).second.substr(1).ltrim();
  return rest.consume_front(":") ? rest.ltrim() : "";
}

static Expected<Header> parseHeader(StringRef text) {
  auto malformed = [] { return makeError("the .npy header is malformed"); };
  StringRef descr = findValue(text, "descr");
  StringRef order = findValue(text, "fortran_order");
  StringRef shape = findValue(text, "shape");
  if (descr.starts_with("["))
    return makeError("the file holds records, not numbers");
  if (descr.empty() ||
      !(order.starts_with("True") || order.starts_with("False")) ||
      !shape.consume_front("("))
    return malformed();

  Header header{descr.drop_front().split(descr.front()).first,
                order.starts_with("True"),
                {}};
  while (!(shape = shape.ltrim(" ,L")).starts_with(")"))
    if (shape.consumeInteger(10, header.shape.emplace_back()) ||
        header.shape.size() > maxRank)
      return malformed();
  return header;
}

static bool canStore(StringRef code, const DType &dtype) {
  if (code == dtype.npyCode)
    return true;
  if (code == "b1")
    return !dtype.isFloat() && dtype.getBytes() == 1;
  // Types that NumPy lacks are saved as integers, or by ml_dtypes as raw bytes.
  StringRef kinds = dtype.npyCode.starts_with("f") ? ""
                    : dtype.isFloat()              ? "iuV"
                                                   : "iu";
  return !code.empty() && kinds.contains(code.front()) &&
         code.drop_front() == dtype.npyCode.drop_front();
}

/// NumPy's name for the type with this code.
static std::string describeCode(StringRef code) {
  unsigned bytes = 0;
  if (code == "b1")
    return "bool";
  if (code.empty() || !StringRef("iuf").contains(code.front()) ||
      code.drop_front().getAsInteger(10, bytes))
    return ("'" + code + "'").str();
  return formatv("{0}{1}",
                 code.front() == 'f'   ? "float"
                 : code.front() == 'u' ? "uint"
                                       : "int",
                 bytes * 8);
}

/// Copies column-major `data` into the row-major `buffer`.
static void copyTransposed(StringRef data, Buffer &buffer) {
  ArrayRef<uint64_t> shape = buffer.getShape();
  unsigned size = buffer.getDType().getBytes();
  for (uint64_t from = 0; from < buffer.getCount(); ++from) {
    uint64_t to = 0, rest = from;
    for (uint64_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&buffer.getBytes()[to * size], data.data() + from * size, size);
  }
}

Expected<Buffer> kiln::parseNpy(StringRef bytes, const DType &dtype) {
  if (!bytes.consume_front(magic) || bytes.size() < 6)
    return makeError("not a .npy file; numpy.save writes one");
  unsigned version = bytes.bytes_begin()[0];
  if (version < 1 || version > 3)
    return makeError("the file has .npy format {0}; Kiln reads 1 to 3",
                     version);
  size_t headerSize = version == 1
                          ? support::endian::read16le(bytes.data() + 2)
                          : support::endian::read32le(bytes.data() + 2);
  bytes = bytes.drop_front(version == 1 ? 4 : 6);
  if (bytes.size() < headerSize)
    return makeError("the file is truncated in its header");
  Expected<Header> header = parseHeader(bytes.take_front(headerSize));
  if (!header)
    return header.takeError();

  StringRef code = header->descr.ltrim("<>|=");
  if (!canStore(code, dtype))
    return makeError("the file holds {0}, but {1} is stored as {2}",
                     describeCode(code), dtype.name,
                     describeCode(dtype.npyCode));
  StringRef data = bytes.drop_front(headerSize);
  uint64_t size = dtype.getBytes();
  for (uint64_t extent : header->shape)
    size = SaturatingMultiply(size, extent);
  if (data.size() != size)
    return makeError(
        "the file is {0}: its shape needs {1} bytes of data, and it has {2}",
        data.size() < size ? "truncated" : "too long", size, data.size());

  Expected<Buffer> buffer = Buffer::allocate(dtype, header->shape);
  if (!buffer)
    return buffer;
  MutableArrayRef<uint8_t> elements = buffer->getBytes();
  if (header->isFortranOrder)
    copyTransposed(data, *buffer);
  else
    std::memcpy(elements.data(), data.data(), size);
  if (header->descr.starts_with(">"))
    for (uint8_t *it = elements.begin(); it != elements.end();
         it += dtype.getBytes())
      std::reverse(it, it + dtype.getBytes());
  return buffer;
}

Expected<Buffer> kiln::readNpy(StringRef path, const DType &dtype) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  return addPlace(path, parseNpy((*file)->getBuffer(), dtype));
}

std::string kiln::getNpyHeader(const Buffer &buffer) {
  const DType &dtype = buffer.getDType();
  ArrayRef<uint64_t> shape = buffer.getShape();
  // Version 1.0, and room for the length.
  std::string header = (magic + StringRef("\1\0\0\0", 4)).str();
  size_t start = header.size();
  header += formatv(
      "{{'descr': '{0}{1}', 'fortran_order': False, 'shape': ({2}{3}), }",
      dtype.getBytes() == 1 ? "|" : "<", dtype.npyCode, iterator_range(shape),
      shape.size() == 1 ? "," : "");
  header.resize(alignTo(header.size() + 1, 64), ' ');
  header.back() = '\n';
  support::endian::write16le(&header[start - 2], header.size() - start);
  return header;
}
