//===- BundleFile.cpp - The bytes of a bundle's file ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Manifest.h"
#include "kiln/Bundle/Bundle.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Bundle/JSON.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/xxhash.h"

using namespace kiln;
using namespace llvm;

static constexpr StringLiteral magic = "KILNBNDL";
static constexpr uint32_t formatVersion = 2;

namespace {
struct Header {
  char magic[8];
  support::ulittle32_t version;
  support::ulittle32_t manifestSize;
  support::ulittle64_t fileSize;
};
} // namespace

/// Ends the file, and covers all that precedes it.
using Checksum = uint64_t;

/// The oldest version that holds `bundle`, so that most runtimes read it.
static uint32_t getNeededVersion(const Bundle &bundle) {
  for (const Kernel &kernel : bundle.kernels)
    for (const KernelTarget &target : kernel.targets)
      for (const Variant &variant : target.variants)
        for (const Param &param : variant.params)
          if (any_of(param.value.getInputs(),
                     std::mem_fn(&Expr::Input::isDescriptorOption)))
            return 2;
  return 1;
}

std::string kiln::serializeBundle(const Bundle &bundle) {
  // Objects print with sorted keys.
  std::string manifest = formatv("{0}", toManifest(bundle));
  uint64_t size = sizeof(Header) + manifest.size() + sizeof(Checksum);
  for (const Binary &binary : bundle.binaries)
    size += binary.bytes.size();

  std::string bytes;
  raw_string_ostream os(bytes);
  support::endian::Writer writer(os, endianness::little);
  os << magic;
  writer.write<uint32_t>(getNeededVersion(bundle));
  writer.write<uint32_t>(manifest.size());
  writer.write<uint64_t>(size);
  os << manifest;
  for (const Binary &binary : bundle.binaries)
    os << binary.bytes;
  writer.write<Checksum>(xxh3_64bits(bytes));
  return bytes;
}

bool kiln::isBundle(StringRef bytes) { return bytes.starts_with(magic); }

Expected<Bundle> kiln::parseBundle(StringRef bytes) {
  if (!isBundle(bytes))
    return makeError("not a Kiln bundle; 'kiln compile' makes one");
  if (bytes.size() < sizeof(Header) + sizeof(Checksum))
    return makeError("the bundle is truncated: it ends after {0} bytes",
                     bytes.size());
  Header header;
  std::memcpy(&header, bytes.data(), sizeof(Header));
  if (header.version > formatVersion)
    return makeError("the bundle has format version {0}, which is newer than "
                     "the version {1} that this Kiln reads",
                     header.version.value(), formatVersion);
  if (bytes.size() < header.fileSize)
    return makeError("the bundle is truncated: it has {0} of {1} bytes",
                     bytes.size(), header.fileSize.value());
  StringRef covered = bytes.drop_back(sizeof(Checksum));
  if (xxh3_64bits(covered) != support::endian::read64le(covered.end()))
    return makeError("the bundle has been altered: its checksum is wrong");

  auto malformed = [](Error error) {
    return addPlace("the bundle is malformed", std::move(error));
  };
  StringRef body = covered.drop_front(sizeof(Header));
  Expected<json::Value> manifest =
      parseJSON(body.take_front(header.manifestSize));
  if (!manifest)
    return malformed(manifest.takeError());
  Expected<Bundle> bundle =
      fromManifest(*manifest, body.substr(header.manifestSize));
  if (Error error = bundle ? verifyBundle(*bundle) : bundle.takeError())
    return malformed(std::move(error));
  return bundle;
}

Expected<Bundle> kiln::readBundle(StringRef path) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  return addPlace(path, parseBundle((*file)->getBuffer()));
}
