// Finds the name that a misspelt one may stand for.
#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace prong {

/// The end of a message that offers the nearest of the `valid` names, or nothing if none is a slip of the pen away.
template <typename Names>
std::string suggest(llvm::StringRef name, const Names &valid) {
  constexpr unsigned kFarthest = 2;
  auto distance = [&](llvm::StringRef other) { return name.edit_distance_insensitive(other, true, kFarthest); };
  auto nearest =
      llvm::min_element(valid, [&](llvm::StringRef a, llvm::StringRef b) { return distance(a) < distance(b); });
  if (nearest == std::end(valid) || distance(*nearest) > std::min<size_t>(kFarthest, name.size() / 2))
    return "";
  return "; did you mean '" + llvm::StringRef(*nearest).str() + "'?";
}

} // namespace prong
