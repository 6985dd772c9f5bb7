"""Whole matrix products as people write them: a grid of large tiles, whose edges are masked or wrap around."""

from dataclasses import dataclass

from .builder import Loop
from .program import Type, constant, node
from .statements import StatementBuilder
from .windows import along


@dataclass
class Side:
    """One axis of a product. `index` counts from 0, `wrapped` addresses a factor, and `live` masks it, if anything."""

    size: int
    bound: str
    index: str
    wrapped: str
    live: str | None = None


class ProductBuilder(StatementBuilder):
    def side(self, position, block, count):
        size = block * count - self.pick(0, 16, 48, self.random.randrange(block) if self.odd(3) else 32)
        bound, index = self.number(size), self.assign(node(None, f"{position} * {block} + tl.arange(0, {block})"), "i")
        wrapped = self.pick(f"{index} % {bound}", f"tl.where({index} < {bound}, {index}, 0)", None, None)
        if not wrapped:
            return Side(size, bound, index.text, index.text, f"{index} < {bound}")
        return Side(size, bound, index.text, self.assign(node(None, wrapped), "i").text)

    def cells(self, array, rows, columns):
        """Pointers into a matrix that is stored by rows or by columns."""
        first, second = along(rows.wrapped, 0, 2), along(columns.wrapped, 1, 2)
        if self.chance(0.3):
            return f"{array} + {first} + {second} * {self.number(-(-rows.size // 16) * 16)}"
        return f"{array} + {first} * {self.number(-(-columns.size // 16) * 16 + self.odd(0.3))} + {second}"

    def mask_of(self, *conditions):
        live = [along(condition, axis, 2) for axis, condition in enumerate(conditions) if condition]
        return node(None, " & ".join(live)) if live else None

    def factor(self, type, rows, columns):
        pointers = node(None, self.cells(self.array(type.element), rows, columns))
        return self.assign(self.load_from(type, pointers, self.mask_of(rows.live, columns.live), 0))

    def even_loop(self, block):
        """A short, aligned loop that is the same in all programs, so that a block can run one after another."""
        trips, counter = self.pick(0, 1, 2, 2, 3), self.name("k")
        end = self.argument(trips * block)
        return self.block(
            f"for {counter} in tl.range(0, {end}, {block}):", loop=Loop(counter, block, end, block, max(trips, 1))
        )

    def depth(self, block):
        """The axis that the innermost loop walks."""
        index = f"({self.loop.counter} * {block // self.loop.step} + tl.arange(0, {block}))"
        live = f"{index} < {self.loop.end}" if self.chance(0.5) else None
        return Side(self.loop.trips * block, self.loop.end, index, index, live)

    def result(self, total, rows, columns, offset):
        """Stores a tile of the result, perhaps in the place of an addend, or for more rows than were asked for."""
        type = total.type.of(self.pick(total.type.element, "float16" if total.type.is_float else "int8"))
        whole = [Side(side.size + 16, side.bound, side.index, side.index) for side in (rows, columns)]
        array = self.array(type.element)
        cells = self.cells("{}", *whole) + offset
        mask = self.mask_of(*(f"{s.index} < {s.bound}{' + 8' * self.chance(0.1)}" for s in (rows, columns)))
        value = self.converted(total, type.element)
        if self.chance(0.3):
            value = self.typed(type, "{} + {}", value, self.load_from(type, node(None, cells.format(array)), mask, 0))
        self.store_to(node(None, cells.format(self.alias(array))), value, mask)

    def factors_for(self, type):
        element = "int8" if type.element == "int32" else self.pick(*["float16", "bfloat16"] * 3, "float8e5")
        return element, self.pick(32, 64) if "8" in element else self.pick(16, 32)

    def tiled_product(self):
        height, width, warps = self.pick(*[(128, 128, 4)] * 4, (64, 256, 4), (128, 256, 8), (128, 128, 8))
        self.kernel.options.update(num_warps=warps, num_stages=self.pick(2, 3, 3, 4, 4))
        self.oddness, self.fuel, self.sizes = self.pick(0, 0, 0.05), self.pick(0, 0, 2), [height, width]
        self.largest, down, across = height * width, self.pick(1, 3, 5, 6), self.pick(1, 2, 3, 3)
        type = Type(self.pick(*["float32"] * 5, "int32"), (height, width))
        if self.chance(0.15):
            return self.walking_product(type, down + 1)
        self.kernel.grid = self.pick((down * across,), (down, across), (down, across, 2))
        positions = ["tl.program_id(0)", "tl.program_id(1)"]
        if len(self.kernel.grid) == 1:
            positions = [f"(tl.program_id(0) {operator} {self.number(across)})" for operator in ("//", "%")]
        rows, columns = self.side(positions[0], height, down), self.side(positions[1], width, across)
        (element, block), total = self.factors_for(type), self.assign(constant(type, 0))
        with self.even_loop(block) if self.chance(0.7) else self.for_block(block):
            left = self.factor(Type(element, (height, block)), rows, self.depth(block))
            right = self.factor(Type(element, (block, width)), self.depth(block), columns)
            self.emit(f"{total} = {{}}", self.product(type, left, right, total))
        if self.chance(0.15):
            total = self.typed(type, f"{{0}} - tl.max({{0}}, {self.pick(0, 1)}, keep_dims=True)", total)
        if self.chance(0.3):
            total = self.typed(type, self.pick("{} + {}", "tl.maximum({}, {})"), total, self.value(type, 2))
        self.result(total, rows, columns, " + tl.program_id(2) * 524288" * (len(self.kernel.grid) == 3))

    def walking_product(self, type, count):
        """One program walks up or down the rows, and stores what it has summed so far."""
        self.kernel.grid, (height, width), (element, block) = (1,), type.shape, self.factors_for(type)
        inner = Side(block, "", *[f"tl.arange(0, {block})"] * 2)
        columns, total, step = self.side("0", width, 1), self.assign(constant(type, 0)), self.name("k")
        with self.block(f"for {step} in tl.range({self.argument(count)}):"):
            rows = self.side(self.pick(step, f"({count - 1} - {step})"), height, count)
            left = self.factor(Type(element, (height, block)), rows, inner)
            right = self.factor(Type(element, (block, width)), inner, columns)
            self.emit(f"{total} = {{}}", self.product(type, left, right, total))
            self.result(total, rows, columns, "")
