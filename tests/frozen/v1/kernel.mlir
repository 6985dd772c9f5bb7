!t1 = !prong.ptr<f32>
!t2 = !prong.ptr<i32>
!t3 = tensor<16xi32>
#l1 = loc("frozen.py":12:86)
!t4 = tensor<16x1xi32>
#l2 = loc("frozen.py":7:50)
#l3 = loc("frozen.py":7:31)
#l4 = loc("frozen.py":4:21)
!t5 = tensor<16x16xf32>
#l5 = loc("frozen.py":5:31)
#l6 = loc("standard.py":129:31)
#l7 = loc(callsite(#l6 at #l5))
#l8 = loc("frozen.py":6:19)
#l9 = loc("frozen.py":7:39)
!t6 = tensor<1x16xi32>
#l10 = loc("frozen.py":7:57)
!t7 = tensor<16x16xi32>
#l11 = loc("frozen.py":7:55)
#l12 = loc("frozen.py":7:27)
!t8 = tensor<16x1x!prong.ptr<f32>>
#l13 = loc("frozen.py":7:37)
!t9 = tensor<16x16x!prong.ptr<f32>>
#l14 = loc("frozen.py":7:23)
!t10 = tensor<16x16xf16>
#l15 = loc("frozen.py":7:70)
#l16 = loc("frozen.py":8:38)
#l17 = loc("frozen.py":8:45)
#l18 = loc("frozen.py":8:8)
#l19 = loc("frozen.py":9:35)
#l20 = loc("standard.py":343:60)
#l21 = loc(callsite(#l20 at #l19))
#l22 = loc("standard.py":263:15)
#l23 = loc(callsite(#l22 at #l21))
#l24 = loc("frozen.py":9:39)
#l25 = loc("standard.py":191:40)
#l26 = loc(callsite(#l25 at #l24))
#l27 = loc("standard.py":170:27)
#l28 = loc(callsite(#l27 at #l26))
!t11 = tensor<16xf32>
#l29 = loc("frozen.py":10:25)
#l30 = loc("frozen.py":11:21)
#l31 = loc("frozen.py":11:27)
!t12 = tensor<16xi1>
!t13 = tensor<16x!prong.ptr<f32>>
#l32 = loc("frozen.py":12:21)
#l33 = loc("frozen.py":12:45)
#l34 = loc("frozen.py":12:64)
#l35 = loc("frozen.py":12:59)
#l36 = loc("frozen.py":12:24)
#l37 = loc("frozen.ttir":58:5)
#l38 = loc("frozen.py":11:7)
#l39 = loc("frozen.py":11:4)
#l40 = loc("frozen.py":3:0)
"prong.module"() ({
  "prong.kernel"() ({
  ^bb0(%0: !t1 loc("x"), %1: !t1 loc("y"), %2: !t2 loc("count"), %3: i32 loc("n")):
    %4 = "prong.constant"() {value = dense<13> : tensor<16xi32>} : () -> !t3 loc(#l1)
    %5 = "prong.constant"() {value = dense<16> : tensor<16x1xi32>} : () -> !t4 loc(#l2)
    %6 = "prong.constant"() {value = 256 : i32} : () -> i32 loc(#l3)
    %7 = "prong.make_range"() {start = 0 : i32, end = 16 : i32} : () -> !t3 loc(#l4)
    %8 = "prong.constant"() {value = dense<0.000000e+00> : tensor<16x16xf32>} : () -> !t5 loc(#l7)
    %9 = "prong.constant"() {value = 0 : i32} : () -> i32 loc(#l8)
    %10 = "prong.constant"() {value = 1 : i32} : () -> i32 loc(#l8)
    %11 = "prong.expand_dims"(%7) {axis = 1 : i32} : (!t3) -> !t4 loc(#l9)
    %12 = "prong.muli"(%11, %5) : (!t4, !t4) -> !t4 loc(#l2)
    %13 = "prong.expand_dims"(%7) {axis = 0 : i32} : (!t3) -> !t6 loc(#l10)
    %14 = "prong.broadcast"(%13) : (!t6) -> !t7 loc(#l11)
    %15 = "prong.for"(%9, %3, %10, %8) ({
    ^bb0(%16: i32, %17: !t5):
      %18 = "prong.muli"(%16, %6) : (i32, i32) -> i32 loc(#l3)
      %19 = "prong.addptr"(%0, %18) : (!t1, i32) -> !t1 loc(#l12)
      %20 = "prong.splat"(%19) : (!t1) -> !t8 loc(#l13)
      %21 = "prong.addptr"(%20, %12) : (!t8, !t4) -> !t8 loc(#l13)
      %22 = "prong.broadcast"(%21) : (!t8) -> !t9 loc(#l11)
      %23 = "prong.addptr"(%22, %14) : (!t9, !t7) -> !t9 loc(#l11)
      %24 = "prong.load"(%23) {cache = "none", evict = "evict_normal", volatile = false} : (!t9) -> !t5 loc(#l14)
      %25 = "prong.truncf"(%24) : (!t5) -> !t10 loc(#l15)
      %26 = "prong.trans"(%25) {order = array<i32: 1, 0>} : (!t10) -> !t10 loc(#l16)
      %27 = "prong.dot"(%25, %26, %17) {precision = "tf32", imprecise_products = 0 : i32} : (!t10, !t10, !t5) -> !t5 loc(#l17)
      "prong.yield"(%27) : (!t5) -> () loc(#l18)
    }) : (i32, i32, i32, !t5) -> !t5 loc(#l8)
    %28 = "prong.scan"(%15) ({
    ^bb0(%29: f32, %30: f32):
      %31 = "prong.addf"(%29, %30) : (f32, f32) -> f32 loc(#l23)
      "prong.scan.return"(%31) : (f32) -> () loc(#l21)
    }) {axis = 1 : i32, reverse = false} : (!t5) -> !t5 loc(#l21)
    %32 = "prong.reduce"(%28) ({
    ^bb0(%33: f32, %34: f32):
      %35 = "prong.maxnumf"(%33, %34) : (f32, f32) -> f32 loc(#l28)
      "prong.reduce.return"(%35) : (f32) -> () loc(#l26)
    }) {axis = 1 : i32} : (!t5) -> !t11 loc(#l26)
    %36 = "prong.atomic_rmw"(%2, %10) {kind = "add", ordering = "acq_rel", scope = "gpu"} : (!t2, i32) -> i32 loc(#l29)
    %37 = "prong.get_program_id"() {axis = 0 : i32} : () -> i32 loc(#l30)
    %38 = "prong.cmpi"(%37, %9) {predicate = "eq"} : (i32, i32) -> i1 loc(#l31)
    "prong.if"(%38) ({
      %39 = "prong.cmpi"(%7, %4) {predicate = "slt"} : (!t3, !t3) -> !t12 loc(#l1)
      %40 = "prong.splat"(%1) : (!t1) -> !t13 loc(#l32)
      %41 = "prong.addptr"(%40, %7) : (!t13, !t3) -> !t13 loc(#l32)
      %42 = "prong.custom"(%32) {op = "acme.scale", arguments = {by = "3"}} : (!t11) -> !t11 loc(#l33)
      %43 = "prong.sitofp"(%7) : (!t3) -> !t11 loc(#l34)
      %44 = "prong.subf"(%42, %43) : (!t11, !t11) -> !t11 loc(#l35)
      "prong.store"(%41, %44, %39) {cache = "none", evict = "evict_normal"} : (!t13, !t11, !t12) -> () loc(#l36)
      "prong.yield"() : () -> () loc(#l37)
    }, {
      "prong.yield"() : () -> () loc(#l37)
    }) : (i1) -> () loc(#l38)
    "prong.return"() : () -> () loc(#l39)
  }) {name = "frozen", arguments = [{divisibility = 16 : i32}, {divisibility = 16 : i32}, {divisibility = 16 : i32}, {}]} : () -> () loc(#l40)
}) {version = 1 : i32} : () -> ()
