prong_add_compiler_library(prong_analysis
  SOURCES
    AffineForms.cpp
    ArithmeticFacts.cpp
    CarryOffsets.cpp
    Combiners.cpp
    DataFlow.cpp
    Facts.cpp
    Footprints.cpp
    GridBounds.cpp
    IndexTiles.cpp
    MemoryEffects.cpp
    Phases.cpp
    Range.cpp
    Recomputable.cpp
    Rewriting.cpp
    Scalar.cpp
    Symbolic.cpp
    SymbolicForms.cpp
    SymbolicMasks.cpp
    TileFacts.cpp
    TripCount.cpp
    Unifier.cpp
    ViewFacts.cpp
  LINK prong_ir
  LLVM core)
