#include "core/host/TrustedFile.h"

#include "core/host/Errors.h"

#include <fstream>

namespace fs = std::filesystem;

namespace prong::host {

void checkTrusted(const fs::path &path, const std::string &what) {
  std::string subject = "the " + what + " '" + path.string() + "'";
  std::error_code failure;
  fs::path real = fs::canonical(path, failure);
  if (failure == std::errc::no_such_file_or_directory)
    throw Error::unavailable(subject + " does not exist").withNote("install it, or correct the path");
  if (failure)
    throw Error::unavailable("cannot read " + subject + ": " + failure.message());
  if (!fs::is_regular_file(real, failure))
    throw Error::badInput(subject + " is not a regular file").withNote("correct the path");

  for (const fs::path &place : {real, real.parent_path(), path.parent_path()}) {
    fs::file_status status = fs::status(place, failure);
    auto has = [&](fs::perms bit) { return (status.permissions() & bit) != fs::perms::none; };
    // In a sticky folder, only a file's owner can replace it.
    if (has(fs::perms::others_write) && !(fs::is_directory(status) && has(fs::perms::sticky_bit)))
      throw Error::unavailable(subject + " is not trusted, since any user can change it")
          .withNote("run: chmod o-w '" + place.string() + "'");
  }
}

std::string readTrusted(const fs::path &path, const std::string &what, size_t maxBytes) {
  checkTrusted(path, what);
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file)
    throw Error::unavailable("cannot read the " + what + " '" + path.string() +
                             "': " + std::generic_category().message(errno));
  auto size = static_cast<size_t>(file.tellg());
  if (size > maxBytes)
    throw Error::badInput("the " + what + " has " + std::to_string(size) + " bytes, and the limit is " +
                          std::to_string(maxBytes));
  std::string content(size, '\0');
  content.resize(file.seekg(0).read(content.data(), static_cast<std::streamsize>(size)).gcount());
  return content;
}

} // namespace prong::host
