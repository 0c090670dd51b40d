//===- BundleReader.cpp - Reads a bundle's file ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BundleFile.h"
#include "Manifest.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Bundle/JSON.h"
#include "llvm/Support/xxhash.h"

#include <zstd.h>

using namespace kiln;
using namespace kiln::file;
using namespace llvm;

static Error decompress(StringRef frame, SmallVectorImpl<char> &result) {
  // A block takes four bytes or more, so a larger size is a false one.
  uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > frame.size() / 4 * ZSTD_BLOCKSIZE_MAX)
    return makeError("its body is not a zstd frame that states its size");
  result.resize_for_overwrite(size);
  size_t status =
      ZSTD_decompress(result.data(), size, frame.data(), frame.size());
  if (ZSTD_isError(status))
    return makeError("zstd says: {0}", ZSTD_getErrorName(status));
  return Error::success();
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
  if (header.version > newestVersion)
    return makeError("the bundle has format version {0}, which is newer than "
                     "the version {1} that this Kiln reads",
                     header.version.value(), newestVersion);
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
  SmallVector<char, 0> expanded;
  if (header.version >= compressedVersion) {
    if (Error error = decompress(body, expanded))
      return malformed(std::move(error));
    body = {expanded.data(), expanded.size()};
  }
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
