"""Makes a kernel from a seed: a mixture of statements, a few on very large tiles, a permutation, or matrix products."""

import contextlib
import itertools

import numpy as np

from .products import ProductBuilder
from .program import Type, constant, node
from .reference import evaluate
from .tiles import Undefined
from .windows import FLAG, along


class Generator(ProductBuilder):
    def mixed(self):
        for _ in range(self.pick(0, 1, 2, 3)):
            self.statement()
        self.output()

    def large(self):
        """Tiles of 256 elements a thread, or more: no register file holds them."""
        warps = self.kernel.options["num_warps"] = self.pick(1, 1, 2, 4)
        self.largest, rows = 8192 * warps * (2 if warps == 1 and self.chance(0.5) else 1), self.pick(1, 2, 4, 16, 64)
        self.sizes, self.fuel = [rows, self.largest // rows], self.pick(3, 6)
        self.usual_shape = self.pick((self.largest,), tuple(self.sizes), tuple(self.sizes[::-1]))
        if self.chance(0.7):  # These need all of a tile at once, and so keep it from being cut into chunks.
            self.weights = dict.fromkeys(["dot", "gather", "reshape", "join", "split", "permute"], 0)
        self.kernel.grid = self.pick((1,), (2,), (2, 2))
        if self.chance(0.5):
            self.statement()
        self.output()

    def flat(self):
        """One flat index, which reads a tensor of constant sizes in another order, as PyTorch's compiler writes it."""
        block, element = self.pick(64, 128, 256, 1024), self.pick(*self.elements)
        batch, rows, length = self.pick(1, 1, 2, 3), self.pick(3, 8, 16, 24, 32), self.pick(33, 49, 64, 100, 128, 196)
        count = batch * rows * length
        self.kernel.grid = (min(-(-count // block) + self.chance(0.1), 60),)
        self.emit(f"i = tl.program_id(0) * {block} + tl.arange(0, {block})")
        type, source = Type(element, (block,)), self.array(element)
        mask = node(None, f"i < {self.number(count - self.pick(0, 0, 0, 7))}") if self.chance(0.8) else None
        row = f"i // {length} % {rows} + i // {rows * length} * {rows * length}" if batch > 1 else f"i // {length}"
        value = self.load_from(type, node(None, f"{source} + (i % {length} * {self.padded(rows)} + {row})"), mask, 0)
        other = self.array(element)
        if self.chance(0.5):
            offsets = self.pick("i", "i", f"i // {length}", f"i % {length}")
            value = self.typed(
                type, "{} - {}", value, self.load_from(type, node(None, f"{other} + {offsets}"), mask, 0)
            )
        near = self.alias(source, self.pick(1, -2) * (count + block) * 2)
        self.store_to(node(None, f"{self.pick(self.array(element), other, self.alias(other), near)} + i"), value, mask)

    def matrix(self):
        is_typical = self.chance(0.4)  # Large and aligned, as the copy engine and the widest instructions want it.
        if is_typical:
            self.kernel.options.update(num_warps=self.pick(4, 4, 8), num_stages=self.pick(2, 3, 4))
            self.oddness, self.threads = self.pick(0, 0, 0.03), 128
        self.largest, self.fuel = self.threads * self.pick(32, 64, 64, 128), self.pick(0, 2, 4)
        self.kernel.grid = self.pick((1,), (2,), (3,), (2, 2))
        rows, columns = (self.pick(16, 32, 64, 64, 64, 128, 128, 256) for _ in range(2))
        if is_typical:
            rows, self.largest = self.pick(64, 64, 128), 128 * 128
        while rows * columns > self.largest:
            rows, columns = max(rows // 2, 16), max(columns // 2, 16)
        type = Type(self.pick("float32", "float32", "float32", "int32"), (rows, columns))
        element = self.factor_element(type)
        block = self.pick(32, 64, 128) if "8" in element else self.pick(16, 32, 32, 64, 64)
        self.sizes = [rows, columns, block]
        if self.chance(0.1):
            return self.matrix_recurrence(Type("float32", (rows, block)))
        with self.for_block(1) if self.chance(0.15) else contextlib.nullcontext():
            total = self.share(constant(type, 0) if self.chance(0.8) else self.load(type))
            (self.attention if type.is_float and self.chance(0.45) else self.products)(total, element, block)
            self.epilogue(total)

    def unpacked_factor(self, type, axis):
        """Small integers, several to a word along either axis, perhaps with a scale for each group of them."""
        word, bits = self.pick(("int32", 4), ("int32", 4), ("int32", 2), ("int32", 8), ("uint8", 4), ("int8", 4))
        packed, fields = self.pick(axis, axis, 1 - axis), (32 if word == "int32" else 8) // bits
        index = [along(f"tl.arange(0, {size})", i, 2) for i, size in enumerate(type.shape)]
        index[axis] = f"({self.loop.counter} * {max(type.shape[axis] // self.loop.step, 1)} + {index[axis]})"

        def load(element, group):
            row, column = (f"{text} // {group}" if i == packed else text for i, text in enumerate(index))
            return f"tl.load({self.array(element)} + {row} * {self.number(self.padded(512))} + {column})"

        shift = f"({index[packed]} % {fields} * {bits}).to(tl.{word})"
        field = f"({load(word, fields)} >> {shift} & {2**bits - 1})"
        text = f"({field}{'' if word == 'uint8' else self.pick('', f' - {2 ** (bits - 1)}')}).to(tl.{type.element})"
        if bits < 8 and self.chance(0.5):
            text += f" * {load(type.element, self.pick(16, 32, 128))}"
        return self.share(self.typed(type, text))

    def streamed(self, type, axis):
        """A factor that moves with the loop, perhaps stored transposed, or changed on its way to the dot."""
        if self.chance(0.15):
            return node(type, "tl.permute({}, (1, 0))", self.streamed(type.shaped(type.shape[::-1]), 1 - axis))
        if self.chance(0.1) and type.element != "float8e5":
            return self.converted(self.streamed(type.of(self.pick("int8", "float16", "float32")), axis), type.element)
        if self.chance(0.1) and type.element != "float8e5":
            return self.unpacked_factor(type, axis)
        if self.chance(0.15) and (described := self.descriptor(type, axis)):
            tile = node(type, described.load)
        elif self.chance(0.6):
            tile = self.load_from(type, *self.advancing(type, axis))
        else:
            window = self.window(type.shape, self.chance(0.5), moving=axis)
            tile = self.load_from(type, window.on(self.array_for(window, type.element, 0)), window.mask)
        return self.assign(tile) if type.element == "float8e5" else self.share(tile)

    def accumulate(self, total, left, block):
        right = self.streamed(Type(left.type.element, (block, total.type.shape[1])), 0)
        with self.block("if {}:", self.value(FLAG, 0)) if self.chance(0.07) else contextlib.nullcontext():
            self.emit(f"{total} = {{}}", self.product(total.type, left, right, total))
        if self.chance(0.2):
            self.statement()

    def products(self, total, element, block):
        """One or two sums, which share their left factor."""
        totals = [total] + [self.share(constant(total.type, 0)) for _ in range(self.chance(0.15))]
        with self.for_block(block):
            left = self.streamed(Type(element, (total.type.shape[0], block)), 1)
            for each in totals:
                self.accumulate(each, left, block)
        for each in totals[1:]:
            self.emit(f"{total} = {total} - {each}")

    def clamped(self, tile, element):
        return node(tile.type.of(element), f"tl.minimum(tl.maximum({{}}, -3.0), 3.0).to(tl.{element})", tile)

    def attention(self, total, element, block):
        """The result of one product is a factor of the next."""
        type, rows = total.type, total.type.shape[0]
        query = self.assign(self.load(Type(element, (rows, self.pick(32, 64)))))
        peak = self.share(constant(type.shaped([rows]), -9))
        for _ in range(self.pick(1, 1, 1, 2)):
            with self.for_block(block):
                keys = self.streamed(query.type.shaped([query.type.shape[1], block]), 1)
                scores = self.share(self.product(type.shaped([rows, block]), query, keys))
                if self.chance(0.5):
                    key = f"{self.loop.counter} * {block // self.loop.step} + tl.arange(0, {block})[None, :]"
                    own = f"tl.program_id(0) * {rows} + tl.arange(0, {rows})[:, None]"
                    visible = self.pick(
                        f"{own} >= {key}", f"{own} >= {key}", f"{key} < {self.loop.end}", f"{key} - {own} < 40"
                    )
                    scores = self.share(node(scores.type, f"tl.where({visible}, {{}}, -99.0)", scores))
                if self.chance(0.7):
                    self.emit(f"{peak} = tl.maximum({peak}, tl.max({scores}, 1))")
                    self.emit(f"{total} = {total} * tl.where({peak} > 40, -1.0, 1.0)[:, None]")
                    scores = node(scores.type, f"({{}} - {peak}[:, None] + 30)", scores)
                self.accumulate(total, self.clamped(scores, element), block)
        self.output(peak)

    def matrix_recurrence(self, type):
        """A state is multiplied again and again. It is carried by the loop, or in memory."""
        element, square = self.pick("float16", "bfloat16", "float32"), (type.shape[1],) * 2
        fixed = self.assign(self.load(Type(element, square))) if self.chance(0.5) else None

        def step(state):
            return self.clamped(self.product(type, state, fixed or self.streamed(Type(element, square), 0)), element)

        if self.chance(0.6):
            return self.through_memory(type.of(element), step)
        state = self.assign(self.load(type.of(element)))
        with self.for_block(square[0]):
            self.emit(f"{state} = {{}}", step(state))
        self.output(state)

    def epilogue(self, total):
        type = total.type
        if self.chance(0.3):
            total = self.typed(type, "{} + {}", total, self.value(type, 2))
        if self.chance(0.1):
            self.output(node(type.shaped(type.shape[::-1]), "tl.permute({}, (1, 0))", total))
        elif self.chance(0.1):
            self.output(node(type.shaped(type.shape[1:]), "tl.sum({}, 0)", total))
        elif self.chance(0.1):
            self.atomic(total)
        else:
            self.output(self.converted(total, self.pick(type.element, "float16" if type.is_float else "int8")))


def generate(seed):
    """A kernel that has one right result, most of which is known; and that result."""
    theme = "matrix" if seed % 5 == 3 else {19: "large", 7: "flat", 11: "tiled_product"}.get(seed % 20, "mixed")
    for attempt in itertools.count():
        generator = Generator(seed, attempt)
        getattr(generator, theme)()
        kernel = generator.kernel
        try:
            buffers = evaluate(kernel)
        except Undefined:
            continue
        spans = [(buffer, np.arange(buffer.low, buffer.high + 1)) for buffer in buffers.values()]
        written = sum(buffer.is_written[at].sum() for buffer, at in spans)
        if written > 2 * sum(buffer.is_unknown[at].sum() for buffer, at in spans):
            return kernel, buffers
