// A backend may compile a kernel for grids up to some size, and say so in the artifact's metadata. The host then
// refuses a larger one.
#pragma once

#include "prong/abi/launch.h"
#include "prong/sdk/Options.h"

#include <algorithm>
#include <array>

namespace prong::sdk {

inline constexpr std::array kMostProgramsKeys{"most_programs_x", "most_programs_y", "most_programs_z"};

/// On each axis of a grid.
inline std::array<uint32_t, 3> mostPrograms(const Properties &metadata) {
  std::array<uint32_t, 3> most{PRONG_MAX_GRID, PRONG_MAX_GRID, PRONG_MAX_GRID};
  for (size_t axis = 0; axis < most.size(); ++axis)
    if (metadata.contains(kMostProgramsKeys[axis]))
      most[axis] = std::clamp<int64_t>(metadata.get<int64_t>(kMostProgramsKeys[axis]), 0, PRONG_MAX_GRID);
  return most;
}

} // namespace prong::sdk
