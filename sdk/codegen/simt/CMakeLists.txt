prong_add_compiler_library(prong_simt
  SOURCES
    Accesses.cpp Addresses.cpp AtomicAccesses.cpp Barriers.cpp BlockLowering.cpp Debugging.cpp Elements.cpp
    Elementwise.cpp Exchange.cpp FmaDot.cpp GeneralAccesses.cpp Geometry.cpp LayOutKernel.cpp LowerToSimt.cpp
    Machine.cpp Program.cpp Reduction.cpp RegisterUse.cpp Regularity.cpp Scan.cpp SharedMemory.cpp SharedTile.cpp
    SimtCompilation.cpp Stashes.cpp Tables.cpp TileLimits.cpp Windows.cpp Words.cpp matrix/BlockPrograms.cpp
    matrix/Boxes.cpp matrix/DotLegalization.cpp matrix/EngineRing.cpp matrix/LoopFeed.cpp matrix/LoopPipeline.cpp
    matrix/MatrixDot.cpp matrix/MatrixPlan.cpp matrix/Prefetch.cpp matrix/Producer.cpp matrix/ProgramLoop.cpp
    matrix/Residence.cpp matrix/RowCopies.cpp matrix/SharedFactors.cpp matrix/WrappedEdges.cpp
    rewrite/AtomicOrders.cpp rewrite/AtomicSums.cpp rewrite/CacheWarming.cpp rewrite/CheaperIntegers.cpp
    rewrite/EarlyLoads.cpp rewrite/FlatIndices.cpp rewrite/Interleaving.cpp rewrite/RepeatedLoads.cpp
    rewrite/RollTiles.cpp rewrite/RunningTotals.cpp rewrite/ShortLoops.cpp rewrite/SmallIntegers.cpp
    rewrite/Subtiles.cpp rewrite/TrueMasks.cpp rewrite/TruthValues.cpp
  LINK prong_layout prong_scalar prong_driver prong_sdk)
