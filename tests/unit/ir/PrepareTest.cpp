// What `prepare` tells the host about a kernel, and how it follows what a backend declares.
#include "tests/unit/ir/WithoutPlugins.h"

#include <gmock/gmock.h>

namespace prong::pipeline {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kAtomicKernel = R"(
  tt.func public @bump(%p: !tt.ptr<f16>) {
    %x = tt.atomic_load acquire, gpu, %p : (!tt.ptr<f16>) -> f16 loc("bump.py":3:4)
    %old = tt.atomic_rmw fadd, relaxed, gpu, %p, %x : (!tt.ptr<f16>, f16) -> f16
        loc(callsite("library.py":80:2 at "bump.py":4:8))
    tt.return
  })";

TEST(Prepare, DescribesTheSignature) {
  const auto kernel = std::get<Kernel>(prepare({R"(
    tt.func public @copy(%in: !tt.ptr<f32> {tt.divisibility = 16 : i32, tt.pointer_range = 32 : i32} loc("in"),
                         %out: !tt.ptr<f32>, %other: !tt.ptr<f32>, %escapes: !tt.ptr<!tt.ptr<i8>>, %n: i32, %m: i32) {
      %r:3 = scf.for %i = %n to %m step %n iter_args(%a = %in, %b = %out, %c = %other)
          -> (!tt.ptr<f32>, !tt.ptr<f32>, !tt.ptr<f32>) : i32 {
        %x = tt.load %a : !tt.ptr<f32>
        tt.store %b, %x : !tt.ptr<f32>
        %next = tt.addptr %a, %n : !tt.ptr<f32>, i32
        scf.yield %next, %c, %b : !tt.ptr<f32>, !tt.ptr<f32>, !tt.ptr<f32>
      }
      %address = tt.ptr_to_int %escapes : !tt.ptr<!tt.ptr<i8>> -> i64
      %pointer = tt.int_to_ptr %address : i64 -> !tt.ptr<i32>
      tt.store %pointer, %n : !tt.ptr<i32>
      tt.return
    })"},
                                               {}));
  EXPECT_EQ(kernel.name, "copy");
  const auto written = FieldsAre("", "f32", true, 1, 0, false);
  const auto number = FieldsAre("", "i32", false, 1, 0, false);
  EXPECT_THAT(kernel.signature, ElementsAre(FieldsAre("in", "f32", true, 16, 32, true), written, written,
                                            FieldsAre("", "i64", true, 1, 0, false), number, number));
}

TEST(Prepare, ExpandsOnlyWhatIsNotDeclared) {
  EXPECT_THAT(std::get<Kernel>(prepare({kAtomicKernel}, {})).prongIr, Not(HasSubstr("prong.atomic_load")));
  EXPECT_THAT(std::get<Kernel>(prepare({kAtomicKernel}, {.ops = {"atomic_load"}})).prongIr,
              HasSubstr("prong.atomic_load"));
}

TEST(Prepare, KeepsDescriptorsOnlyIfEveryUseIsDeclared) {
  const Source source = {R"(
    tt.func public @k(%p: !tt.ptr<f32>, %n: i32, %stride: i64) {
      %d = tt.make_tensor_descriptor %p, [%n], [%stride] : <f32>, <8xf32>
      %x = tt.descriptor_load %d[%n] : !tt.tensordesc<8xf32> -> tensor<8xf32>
      tt.descriptor_store %d[%n], %x : !tt.tensordesc<8xf32>, tensor<8xf32>
      tt.return
    })"};
  Capabilities backend = {.ops = {"make_tensor_descriptor", "descriptor_load"}};
  EXPECT_THAT(std::get<Kernel>(prepare(source, backend)).prongIr, Not(HasSubstr("desc")));
  backend.ops.emplace_back("descriptor_store");
  const std::string kept = std::get<Kernel>(prepare(source, backend)).prongIr;
  EXPECT_THAT(std::get<Kernel>(prepare({kept}, backend)).prongIr, HasSubstr("!prong.tensordesc<8xf32>"));
}

TEST(Prepare, NamesAMissingTypeOrAtomicAtTheKernelsLine) {
  EXPECT_THAT(std::get<Error>(prepare({kAtomicKernel}, {.ops = {"atomic_load"}, .types = {{"f32"}}})),
              FieldsAre(Error::Kind::Unsupported, HasSubstr("'f16', which this target does not"), "bump.py", 3, 4));
  EXPECT_THAT(
      std::get<Error>(prepare({kAtomicKernel}, {.atomics = {{"or.i16", "fadd.f32"}}})),
      FieldsAre(Error::Kind::Unsupported,
                "this target has no atomic 'fadd' on 'f16'\n  note: that line calls the code at library.py:80:2",
                "bump.py", 4, 8));
}

TEST(Prepare, GivesLocationsAndTheFamiliarSpellingOnRequest) {
  const auto plain = std::get<Kernel>(prepare({kAtomicKernel}, {}));
  EXPECT_THAT(plain.prongIr, HasSubstr("bump.py"));
  EXPECT_EQ(plain.familiarIr, "");
  const std::string dropping = "module attributes {prong.drop_locations} {" + std::string(kAtomicKernel) + "}";
  const auto other = std::get<Kernel>(prepare({dropping}, {}, {.wantFamiliarIr = true}));
  EXPECT_THAT(other.prongIr, Not(HasSubstr("bump.py")));
  EXPECT_THAT(other.familiarIr, HasSubstr("tt.atomic_rmw fadd"));
}

} // namespace
} // namespace prong::pipeline
