"""Grows an expression from the type that it must have."""

import itertools
from math import prod

import numpy as np

from .program import Type, constant, node
from .windows import FLAG, WindowBuilder, along

ELEMENTS = ["float32"] * 5 + ["int32"] * 4 + ["float16"] * 2
ELEMENTS += ["bfloat16", "float64", "int8", "uint8", "int16", "uint16", "uint32", "int64", "uint64"]
SHARED_FORMS = ["{} + {}", "{} - {}", "{} * {}", "tl.maximum({}, {})", "tl.minimum({}, {})", "{} * 3", "{} + 1"]
INTEGER_FORMS = ["{} ^ {}", "{} & {}", "{} | {}", "~{}", "{} // {}", "{} % {}", "{} // 7", "{} % 8", "{} >> 3"]
INTEGER_FORMS += ["{} << ({} & 7)", "{} >> ({} & 7)"]
FLOAT_FORMS = ["-{}", "tl.abs({})", "tl.minimum(tl.maximum({}, -4.0), 4.0)"]
# These round to whole numbers, far from where an approximate function could tip the result.
FLOAT32_FORMS = [
    "tl.floor(tl.exp(tl.minimum({}, 4.0)) + 0.25)",
    "tl.floor(tl.sqrt(tl.minimum(tl.abs({}), 99.0) + 0.5))",
]
EXPRESSIONS = {"arithmetic": 8, "select": 2, "cast": 3, "broadcast": 3, "reshape": 1, "permute": 2, "join": 1}
EXPRESSIONS |= {"split": 1, "reduction": 4, "centred": 2, "scan": 1.5, "dot": 3, "gather": 0.5, "histogram": 0.3}
EXPRESSIONS |= {"strided_group": 1, "fetch": 0.3, "exchange": 0.7}
EXPRESSIONS |= {"described": 0.7, "call": 0.4, "ordering": 0.3}


class ExpressionBuilder(WindowBuilder):
    def __init__(self, seed, attempt):
        super().__init__(seed, attempt)
        self.weights, self.usual_shape = {}, None
        self.elements = self.random.sample(ELEMENTS, 2)
        self.threads = 32 * self.kernel.options["num_warps"]
        self.largest = min(self.threads * self.pick(1, 4, 8, 16), 4096)
        self.sizes = [self.pick(1, 2, 4, 8, 16, 16, 32, 32, 64, 128) for _ in range(3)]
        self.fuel = self.pick(4, 8, 12)

    def choose(self, weights):
        """A method, by its name. Each kernel leaves some out, so that the others meet each other more often."""
        for name, weight in weights.items():
            self.weights.setdefault(name, weight * self.pick(0.01, 1, 1, 3))
        return getattr(self, self.random.choices(list(weights), [self.weights[name] for name in weights])[0])

    def any_type(self):
        if self.usual_shape and self.chance(0.8):
            return Type(self.pick(*self.elements), self.usual_shape)
        if self.variables and self.chance(0.6):
            type = self.pick(*self.variables).type
            return type if type.element != "int1" else type.of(self.pick(*self.elements))
        shape = [self.pick(*self.sizes) for _ in range(self.pick(0, *[1] * 5, *[2] * 8, 3, 3, 4))]
        if len(shape) == 1 and self.chance(0.6):
            shape = [self.largest]
        while prod(shape) > self.largest:
            shape[shape.index(max(shape))] //= 2
        return Type(self.pick(*self.elements), tuple(shape))

    def value(self, type, depth=3):
        known = [variable for variable in self.variables if variable.type == type]
        if known and self.chance(0.25):
            return self.pick(*known)
        if type.element == "int1":
            return self.condition(type, depth)
        while depth > 0 and self.fuel > 0:
            self.fuel -= 1
            if result := self.choose(EXPRESSIONS)(type, depth - 1):
                return self.share(result) if self.chance(0.5) else result
            self.fuel += 0.9
        return self.leaf(type)

    def leaf(self, type):
        similar = [variable for variable in self.variables if variable.type.shape == type.shape]
        if similar and self.chance(0.3):
            return self.converted(self.pick(*similar), type.element)
        if self.chance(0.8):
            return self.share(self.load(type))
        if self.chance(0.3):
            return constant(type, self.pick(0, 1, 3))
        index = self.pick("tl.program_id(0)", f"tl.cast({self.argument(self.random.randint(-9, 40))}, tl.int32)")
        for axis, size in enumerate(type.shape):
            index += f" + {along(f'tl.arange(0, {size})', axis, len(type.shape))} * {self.pick(1, 1, 2, -3)}"
        return self.converted(node(type.of("int32"), f"({index})"), type.element)

    def converted(self, value, element):
        type, text = value.type.of(element), "{}"
        if value.type == type:
            return value
        if type.is_float and not value.type.is_float and value.type.element != "int1":
            text = "({} % 5)"
        elif value.type.is_float and element.startswith("u"):
            text = "tl.abs({})"
        return node(type, f"{text}.to(tl.{element})", value)

    def typed(self, type, text, *children):
        """Undoes Triton's widening of narrow types."""
        is_narrow = type.element.endswith(("8", "16"))
        return node(type, f"({text}).to(tl.{type.element})" if is_narrow else f"({text})", *children)

    def load_from(self, type, pointers, mask, tile_other=0.1):
        if not mask:
            return node(type, "tl.load({})", pointers)
        if self.chance(tile_other) and type.element != "float8e5":
            return node(type, "tl.load({}, mask={}, other={})", pointers, mask, self.value(type, 0))
        others = ["", ", other=0.0", ", other=0.0", ", other=2.0"] if type.is_float else ["", ", other=0", ", other=3"]
        others = others if self.odd(4) else others[:2]
        others += [self.pick(', cache_modifier=".cg"', ', eviction_policy="evict_first"', "")]
        return node(type, f"tl.load({{}}, mask={{}}{self.pick(*others)})", pointers, mask)

    def store_to(self, pointers, value, mask):
        if mask:
            self.emit("tl.store({}, {}, mask={})", pointers, value, mask)
        else:
            self.emit("tl.store({}, {})", pointers, value)

    def array_for(self, window, element, reuse):
        """A new array, or one that has been used through this window, perhaps under another name."""
        used = [name for name in window.arrays if self.kernel.declared[name].element == element]
        if used and self.chance(reuse):
            shift = self.pick(-16, -3, -1, 1, 2, 16) if self.kernel.grid == (1,) else 0
            return self.pick(*used) if self.chance(0.4) else self.alias(self.pick(*used), self.pick(0, shift))
        # One program races with nobody, so it may also use any array through any window.
        known = [name for name, it in self.kernel.declared.items() if getattr(it, "element", None) == element]
        if known and self.kernel.grid == (1,) and self.chance(0.4):
            return self.alias(self.pick(*known), self.pick(0, 0, 1, 16, -16, 64))
        window.arrays.append(self.array(element))
        return window.arrays[-1]

    def load(self, type):
        if self.loop and type.shape and self.chance(0.35):
            return self.load_from(type, *self.advancing(type, self.random.randrange(len(type.shape))))
        window = self.any_window(type.shape)
        pointers, mask = window.on(self.array_for(window, type.element, 0.3)), window.mask
        if self.chance(0.05):
            other = window.on(self.array(type.element))
            pointers = node(None, "tl.where({}, {}, {})", self.value(FLAG, 0), pointers, other)
        if self.chance(0.05):
            mask = self.condition(type.of("int1"), 0)
        return self.load_from(type, pointers, mask)

    def condition(self, type, depth):
        if depth > 0 and self.chance(0.2):
            operands = self.value(type, depth - 1), self.value(type, depth - 1)
            return node(type, self.pick("({} & {})", "({} | {})", "({} ^ {})"), *operands)
        if depth > 0 and len(type.shape) < 2 and self.chance(0.1):
            flags = self.value(type.shaped([*type.shape, self.pick(2, 4)]), depth - 1)
            return node(type, f"({self.pick('tl.max', 'tl.min')}({{}}, {len(type.shape)}) != 0)", flags)
        if not type.shape and self.chance(0.5):
            counter = self.loop.counter if self.loop and self.chance(0.6) else "tl.program_id(0)"
            return node(type, f"({counter} {self.pick('% 2 ==', '<', '>')} {self.number(self.pick(0, 1, 1, 2))})")
        compared = type.of(self.pick(*self.elements))
        operator = self.pick("<", "<=", ">", ">=", "==", "!=")
        if compared.is_float and self.chance(0.15):
            return node(
                type, f"(({{0}} {operator} 1) | ({{0}} != {{0}}))", self.assign(self.value(compared, depth - 1))
            )
        other = self.value(compared, 0) if self.chance(0.5) else node(None, "1")
        return node(type, f"({{}} {operator} {{}})", self.value(compared, depth - 1), other)

    # Expressions. Each gives None where it cannot make the type.

    def arithmetic(self, type, depth):
        forms = SHARED_FORMS + (FLOAT_FORMS if type.is_float else INTEGER_FORMS)
        form = self.pick(*forms, *FLOAT32_FORMS * 2 * (type.element == "float32"))
        return self.typed(type, form, *(self.value(type, depth) for _ in range(form.count("{}"))))

    def select(self, type, depth):
        condition = self.value(Type("int1", self.pick(type.shape, type.shape, ())), depth)
        return node(type, "tl.where({}, {}, {})", condition, self.value(type, depth), self.value(type, depth))

    def cast(self, type, depth):
        if type.is_float and type.element != "float64" and self.chance(0.15):
            return self.converted(self.load(type.of("float8e5")), type.element)
        return self.converted(self.value(type.of(self.pick(*ELEMENTS, "int1", "int1")), depth), type.element)

    def broadcast(self, type, depth):
        if not type.shape:
            return None
        axis = self.random.randrange(len(type.shape))
        index = ", ".join("None" if i == axis else ":" for i in range(len(type.shape)))
        small = self.value(type.shaped(np.delete(type.shape, axis).tolist()), depth)
        text = f"{{}}[{index}]" if small.type.shape else "{}"
        if self.chance(0.3):
            return node(type, f"tl.broadcast_to({text}, {list(type.shape)})", small)
        return self.typed(type, f"{text} {self.pick('+', '*')} {{}}", small, self.value(type, depth))

    def reshape(self, type, depth):
        if not type.shape:
            return None
        bits = type.size.bit_length() - 1
        cuts = [0, *sorted(self.random.randint(0, bits) for _ in range(self.pick(0, 1, 1, 2))), bits]
        source = type.shaped(1 << (high - low) for low, high in itertools.pairwise(cuts))
        return node(type, f"tl.reshape({{}}, {list(type.shape)})", self.value(source, depth))

    def permute(self, type, depth):
        if len(type.shape) < 2:
            return None
        order = self.pick(*list(itertools.permutations(range(len(type.shape))))[1:])
        source = type.shaped(type.shape[order.index(axis)] for axis in range(len(order)))
        return node(type, f"tl.permute({{}}, {order})", self.value(source, depth))

    def join(self, type, depth):
        if not type.shape or type.shape[-1] < 2:
            return None
        half = type.shaped([*type.shape[:-1], type.shape[-1] // 2])
        text = f"tl.reshape(tl.join({{}}, {{}}), {list(type.shape)})"
        return node(type, text, self.value(half, depth), self.value(half, depth))

    def split(self, type, depth):
        if not type.shape or type.size > self.largest:
            return None
        whole = self.value(type.shaped([*type.shape[:-1], type.shape[-1] * 2]), depth)
        return self.unpacked(type, f"tl.split(tl.reshape({{}}, {[*type.shape, 2]}))", whole)

    def unpacked(self, type, text, *children):
        halves = [node(type, self.name("v")) for _ in range(2)]
        self.emit(f"{halves[0]}, {halves[1]} = {text}", *children)
        self.scopes[-1].variables += halves
        return self.pick(*halves)

    def fold(self, type):
        return self.pick("tl.sum", "tl.sum", "tl.max", "tl.min", "tl.sum" if type.is_float else "tl.xor_sum")

    def reduction(self, type, depth):
        if len(type.shape) > 2 or type.size * 2 > self.largest:
            return None
        axis = self.random.randint(0, len(type.shape))
        length = min(self.pick(*self.sizes, self.largest), self.largest // type.size)
        source = type.shaped([*type.shape[:axis], length, *type.shape[axis:]])
        if type.element == "int32" and self.chance(0.2):
            return node(type, f"tl.argmax({{}}, {axis})", self.value(source.of(self.pick("float32", "int32")), depth))
        if type.element in ("int32", "int64", "float32") and self.chance(0.15):
            operands = self.value(source, depth), self.value(source, depth)
            return self.unpacked(type, f"tl.reduce(({{}}, {{}}), {axis}, sum_and_max)", *operands)
        if not type.shape and self.chance(0.4):
            whole = self.any_type().of(type.element)
            return self.typed(type, f"{self.fold(type)}({{}})", self.value(whole, depth)) if whole.shape else None
        return self.typed(type, f"{self.fold(type)}({{}}, {axis})", self.value(source, depth))

    def centred(self, type, depth):
        """A tile combined with a reduction of itself, as in a softmax."""
        if not type.shape:
            return None
        tile, axis = self.share(self.value(type, depth)), self.random.randrange(len(type.shape))
        text = f"{{0}} - {self.fold(type)}({{0}}, {axis}, keep_dims=True).to(tl.{type.element})"
        return self.typed(type, text, tile)

    def scan(self, type, depth):
        if not type.shape:
            return None
        axis, reverse = self.random.randrange(len(type.shape)), self.chance(0.3)
        if not type.is_float and self.chance(0.4):
            text = f"tl.associative_scan(({{}} | 1, {{}}), {axis}, compose, reverse={reverse})"
            return self.unpacked(type, text, self.value(type, depth), self.value(type, depth))
        if 1 < type.shape[axis] <= 16 and not type.is_float and self.chance(0.3):
            return node(type, f"tl.flip({{}}, {axis})", self.value(type, depth))
        return self.typed(type, f"tl.cumsum({{}}, {axis}, reverse={reverse})", self.value(type, depth))

    def factor_element(self, type):
        if type.element == "float16":
            return "float16"
        return "int8" if type.element == "int32" else self.pick("float16", "float16", "bfloat16", "float32", "float8e5")

    def product(self, type, a, b, total=None):
        precision = self.pick("", ', input_precision="ieee"') if a.type.element == "float32" else ""
        if total is None:
            return node(type, f"tl.dot({{}}, {{}}{precision}, out_dtype=tl.{type.element})", a, b)
        if self.chance(0.5):
            return node(type, "({} + {})", total, self.product(type, a, b))
        return node(type, f"tl.dot({{}}, {{}}, {{}}{precision}, out_dtype=tl.{type.element})", a, b, total)

    def dot(self, type, depth):
        if type.element not in ("float32", "float16", "int32") or len(type.shape) < 2 or min(type.shape[-2:]) < 16:
            return None
        element, (*batch, rows, columns) = self.factor_element(type), type.shape
        inner = 32 if "8" in element else self.pick(16, 32)
        factors = [Type(element, (*batch, rows, inner)), Type(element, (*batch, inner, columns))]
        a, b = (self.load(factor) if element == "float8e5" else self.value(factor, depth) for factor in factors)
        return self.product(type, a, b, self.value(type, 0) if self.chance(0.5) else None)

    def gather(self, type, depth):
        if not type.shape:
            return None
        axis = self.random.randrange(len(type.shape))
        length = min(self.pick(*self.sizes), 2 * type.shape[axis])
        source = self.value(type.shaped([*type.shape[:axis], length, *type.shape[axis + 1 :]]), depth)
        return node(type, f"tl.gather({{}}, {{}} & {length - 1}, {axis})", source, self.value(type.of("int32"), 0))

    def histogram(self, type, depth):
        if len(type.shape) != 1 or type.size > 256:
            return None
        samples = self.value(Type("int32", (self.pick(*self.sizes, self.largest),)), depth)
        text = f"tl.histogram({{}} & {type.size - 1}, {type.size})"
        return self.converted(node(type.of("int32"), text, samples), type.element)

    def strided_accesses(self, type, exclusive):
        """Pointers to some or all of the fields of an array of records, in some order."""
        gap = self.pick(2, 2, 2, 3, 4)
        window, array = self.window(type.shape, exclusive, gap=gap), self.array(type.element)
        fields = self.random.sample(range(gap), self.pick(gap, gap, gap, gap - 1))
        fields = sorted(fields) if self.chance(0.7) else fields
        return [node(None, f"{{}} + {field}", window.on(array)) for field in fields], window.mask

    def strided_group(self, type, depth):
        if not type.shape:
            return None
        fields, mask = self.strided_accesses(type, False)
        loads = [self.share(self.load_from(type, pointers, mask)) for pointers in fields]
        return self.typed(type, " - ".join(["{}"] * len(loads)), *loads)

    def fetch(self, type, depth):
        if type.element not in ("int32", "int64", "float32"):
            return None
        window = self.window(type.shape, exclusive=True)
        mask = window.mask or node(None, "tl.program_id(0) >= 0")
        text = f"tl.where({{2}}, tl.atomic_add({{0}}, {{1}}, mask={{2}}).to(tl.{type.element}), 0)"
        return self.share(node(type, text, window.on(self.array(type.element)), self.value(type, depth), mask))

    def exchange(self, type, depth):
        """Passes a tile through memory, and reads it back at a distance."""
        window, array = self.window(type.shape, exclusive=True, private=True), self.array(type.element)
        self.store_to(window.on(array), self.value(type, depth), window.mask)
        self.barrier()
        result = self.share(self.load_from(type, window.on(self.alias(array, self.pick(-4, -1, 1, 3))), window.mask))
        self.barrier()
        return result

    def described(self, type, depth):
        described = self.descriptor(type, None)
        return described and self.share(node(type, described.load))

    def call(self, type, depth):
        operands = self.value(FLAG, 0), self.value(type, depth), self.value(type, depth)
        return node(type, "first_or_sum({}, {}, {})", *operands)

    def ordering(self, type, depth):
        if type.element not in ("int32", "int64") or not type.shape or not 1 < type.shape[-1] <= 8:
            return None
        return node(type, f"tl.sort({{}}, descending={self.chance(0.5)})", self.value(type, depth))
