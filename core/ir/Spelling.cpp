#include "core/ir/Spelling.h"

#include "core/ir/Ops.h"

#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace prong {
namespace {

template <typename Enum, std::optional<Enum> (*Symbolize)(StringRef)>
constexpr EnumSpelling kCases = {
    8 * sizeof(Enum),
    [](uint64_t value) -> StringRef { return stringifyEnum(static_cast<Enum>(value)); },
    [](StringRef text) -> std::optional<uint64_t> {
      const std::optional<Enum> value = Symbolize(text);
      return value ? std::optional(static_cast<uint64_t>(*value)) : std::nullopt;
    },
};

struct Table {
  Table();

  /// An op whose name is its name in memory without the dialect.
  void add(StringRef inMemory, std::vector<AttributeSpelling> attributes = {}, bool isOptional = false) {
    addAs(inMemory.split('.').second, inMemory, std::move(attributes), isOptional);
  }
  void addOptional(StringRef inMemory, std::vector<AttributeSpelling> attributes = {}) {
    add(inMemory, std::move(attributes), /*isOptional=*/true);
  }
  void addAs(StringRef name, StringRef inMemory, std::vector<AttributeSpelling> attributes, bool isOptional = false) {
    byProngName[name] = &(byMemoryName[inMemory] = {name, inMemory, std::move(attributes), isOptional});
  }

  llvm::StringMap<OpSpelling> byMemoryName;
  llvm::StringMap<const OpSpelling *> byProngName;
};

Table::Table() {
  using namespace tt;
  auto flag = [](StringRef name, StringRef inMemory) { return AttributeSpelling{name, inMemory, nullptr, true}; };
  const AttributeSpelling axis = {"axis", "axis"};
  const AttributeSpelling pure = {"pure", "pure"};
  const AttributeSpelling cache = {"cache", "cache", &kCases<CacheModifier, symbolizeCacheModifier>};
  const AttributeSpelling evict = {"evict", "evict", &kCases<EvictionPolicy, symbolizeEvictionPolicy>};
  const AttributeSpelling ordering = {"ordering", "sem", &kCases<MemSemantic, symbolizeMemSemantic>};
  const AttributeSpelling scope = {"scope", "scope", &kCases<MemSyncScope, symbolizeMemSyncScope>};
  const EnumSpelling *formats = &kCases<ScaleDotElemType, symbolizeScaleDotElemType>;

  // clang-format off
  for (const StringRef name : {
      "arith.addi", "arith.subi", "arith.muli", "arith.divsi", "arith.divui", "arith.remsi", "arith.remui",
      "arith.andi", "arith.ori", "arith.xori", "arith.shli", "arith.shrsi", "arith.shrui",
      "arith.minsi", "arith.minui", "arith.maxsi", "arith.maxui", "math.absi", "tt.mulhiui",
      "arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.remf", "arith.negf",
      "arith.minnumf", "arith.maxnumf", "arith.minimumf", "arith.maximumf",
      "math.absf", "math.ceil", "math.floor", "math.cos", "math.sin", "math.erf", "math.exp", "math.exp2", "math.log",
      "math.log2", "math.rsqrt", "math.sqrt", "math.fma", "tt.precise_sqrt", "tt.precise_divf",
      "arith.extsi", "arith.extui", "arith.trunci", "arith.extf", "arith.truncf", "arith.sitofp", "arith.uitofp",
      "arith.fptosi", "arith.fptoui", "tt.bitcast", "tt.int_to_ptr", "tt.ptr_to_int", "arith.select", "tt.addptr",
      "tt.splat", "tt.unsplat", "tt.broadcast", "tt.cat", "tt.join", "tt.split", "tt.histogram",
      "tt.barrier", "tt.assume", "tt.return", "tt.reduce.return", "tt.scan.return",
      "scf.if", "scf.while", "scf.condition", "scf.yield"})
    add(name);
  // clang-format on

  addAs("kernel", "tt.func", {{"name", "sym_name"}});
  add("scf.for", {flag("unsigned", "unsignedCmp"),
                  {"num_stages", tt::kStages},
                  {"unroll", "tt.loop_unroll_factor"},
                  flag("flatten", "tt.flatten"),
                  flag("warp_specialize", "tt.warp_specialize"),
                  flag("single_accumulator", "tt.disallow_acc_multi_buffer")});
  add("arith.constant", {{"value", "value"}});
  add("arith.cmpi", {{"predicate", "predicate", &kCases<arith::CmpIPredicate, arith::symbolizeCmpIPredicate>}});
  add("arith.cmpf", {{"predicate", "predicate", &kCases<arith::CmpFPredicate, arith::symbolizeCmpFPredicate>}});
  add("tt.fp_to_fp", {{"rounding", "rounding", &kCases<RoundingMode, symbolizeRoundingMode>}});
  add("tt.clampf", {{"propagate_nan", "propagateNan", &kCases<PropagateNan, symbolizePropagateNan>}});
  add("tt.extern_elementwise", {{"symbol", "symbol"}, {"library", "libname"}, {"path", "libpath"}, pure});
  add("tt.elementwise_inline_asm",
      {{"assembly", "asm_string"}, {"constraints", "constraints"}, {"pack", "packed_element"}, pure});
  add("tt.get_program_id", {axis});
  add("tt.get_num_programs", {axis});
  add("tt.make_range", {{"start", "start"}, {"end", "end"}});
  add("tt.expand_dims", {axis});
  // allow_reorder is not carried: tl.reduce flattens each of its operands with it, and needs one order for them all.
  add("tt.reshape");
  add("tt.trans", {{"order", "order"}});
  add("tt.gather", {axis});
  add("tt.reduce", {axis});
  add("tt.scan", {axis, {"reverse", "reverse"}});
  add("tt.dot", {{"precision", "inputPrecision", &kCases<InputPrecision, symbolizeInputPrecision>},
                 {"imprecise_products", "maxNumImpreciseAcc"}});
  add("tt.load", {cache, evict, {"volatile", "isVolatile"}, flag("through_shared_memory", "tt.through_shared_memory")});
  add("tt.store", {cache, evict});
  add("tt.atomic_rmw", {{"kind", "atomic_rmw_op", &kCases<RMWOp, symbolizeRMWOp>}, ordering, scope});
  add("tt.atomic_cas", {ordering, scope});
  add("tt.print", {{"prefix", "prefix"}, {"hex", "hex"}, {"signed", "isSigned"}});
  add("tt.assert", {{"message", "message"}});
  add("tt.custom", {{"op", "op"}, {"arguments", "arguments"}, {"effects", "effects"}});

  for (const StringRef name :
       {"tt.approx_divf", "tt.grid_dependency_wait", "tt.grid_dependency_launch_dependents", "tt.descriptor_store",
        "tt.descriptor_gather", "tt.descriptor_scatter", "tt.strided", "tt.bounded"})
    addOptional(name);
  for (const StringRef name : {"tt.atomic_load", "tt.atomic_store", "tt.atomic_poll"})
    addOptional(name, {ordering, scope});
  addOptional("tt.map_elementwise", {{"pack", "pack"}});
  add("tt.map_elementwise.return");
  addOptional("tt.dot_scaled", {{"operands", "operandSegmentSizes"},
                                {"a_format", "a_elem_type", formats},
                                {"b_format", "b_elem_type", formats},
                                {"a_packed_along_k", "lhs_k_pack"},
                                {"b_packed_along_k", "rhs_k_pack"},
                                {"fast_math", "fastMath"}});
  addOptional("tt.make_tensor_descriptor", {{"padding", "padding", &kCases<PaddingOption, symbolizePaddingOption>}});
  addOptional("tt.descriptor_load", {cache, evict});
  addOptional("tt.descriptor_reduce", {{"kind", "kind", &kCases<DescriptorReduceKind, symbolizeDescriptorReduceKind>}});
}

const Table &getTable() {
  static const Table table;
  return table;
}

} // namespace

std::vector<const OpSpelling *> listOpSpellings() {
  std::vector<const OpSpelling *> ops;
  for (const auto &entry : getTable().byProngName)
    ops.push_back(entry.second);
  llvm::sort(ops, [](const OpSpelling *first, const OpSpelling *second) { return first->name < second->name; });
  return ops;
}

const OpSpelling *findOpByProngName(StringRef name) { return getTable().byProngName.lookup(name); }

const OpSpelling *findOpByMemoryName(StringRef name) {
  const auto found = getTable().byMemoryName.find(name);
  return found == getTable().byMemoryName.end() ? nullptr : &found->second;
}

const AttributeSpelling *findAttribute(ArrayRef<AttributeSpelling> own, StringRef name) {
  for (const AttributeSpelling &entry : llvm::concat<const AttributeSpelling>(own, getHintSpellings()))
    if (entry.name == name)
      return &entry;
  return nullptr;
}

ArrayRef<AttributeSpelling> getHintSpellings() {
  static constexpr AttributeSpelling kHints[] = {{"divisibility", tt::kDivisibility},
                                                 {"contiguity", tt::kContiguity},
                                                 {"constancy", tt::kConstancy},
                                                 {"pointer_range", tt::kPointerRange},
                                                 {"hints", kOwnHints}};
  return kHints;
}

} // namespace prong
