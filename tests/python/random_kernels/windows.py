"""Tiles of addresses with their masks, written in the ways that kernels write them."""

import contextlib
import re
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import NamedTuple

from .builder import Builder
from .program import Array, Type, node

FLAG = Type("int1")
HAS_BLOCK_POINTERS = tuple(map(int, version("triton").split(".")[:2])) < (3, 9)


@dataclass
class Window:
    """`terms` are added to an array, one after the other. An exclusive window gives each element its own address."""

    shape: tuple
    terms: list
    mask: object
    is_exclusive: bool
    extent: int
    arrays: list = field(default_factory=list)

    def on(self, array):
        return node(None, " + ".join([array] + ["{}"] * len(self.terms)), *self.terms)


class Described(NamedTuple):
    """The text that loads a block, and the text that stores its one field."""

    load: str
    store: str


def along(text, axis, rank):
    return text if rank == 1 else f"({text})[{', '.join(':' if i == axis else 'None' for i in range(rank))}]"


class WindowBuilder(Builder):
    def ragged(self, extent, block):
        """A bound that mostly cuts the last block, and now and then leaves whole blocks dead."""
        if self.chance(0.1):
            return self.random.randint(1, extent)
        cut = self.pick(0, self.random.randrange(block), self.random.randrange(block), 1 % block)
        return extent - (cut if self.odd(3) or self.chance(0.2) else cut // 16 * 16)

    def padded(self, extent):
        return extent + self.pick(0, 0, 1, 2, 3, 8) if self.odd() else self.pick(extent, (extent + 15) // 16 * 16)

    def loaded_number(self):
        return f"(tl.load({self.array('int32')} + tl.program_id(0)) & 63)"

    def program(self, axis):
        """Each program's own number on an axis of the grid."""
        own, count = f"tl.program_id({axis})", f"tl.num_programs({axis})"
        if self.odd(0.5):
            return self.pick(f"({count} - 1 - {own})", f"(({own} + {self.number(2)}) % {count})")
        return own + self.pick("", "", "", ".to(tl.int64)")

    def disturbed(self, index, extent, bound):
        """Another index, whose values may repeat."""
        size = self.number(self.pick(2, 3, 4, 5, 8, 16, 24, 32))
        return self.pick(
            f"({index} % {bound})",
            f"({index} % {bound})",
            f"({index} % {size})",
            f"({index} // {size})",
            f"({index} // {size} * {self.number(self.padded(32))} + {index} % {size})",
            f"(({index} + {self.number(self.pick(-16, -5, -1, 3, 16))}) % {size})",
            f"tl.minimum({index}, {bound} - 1)",
            f"tl.where({index} < {bound}, {index}, 0)",
            f"({index} ^ {self.pick(1, 2, 5)})",
            f"({index} & {self.pick(3, 7, 31)})",
            f"({index} >> {self.pick(1, 2)})",
            f"(tl.load({self.array('int32')} + {index}) & {self.pick(7, 63)})",
            f"({index} + {self.loaded_number()})",
            f"({index} + {self.number(self.pick(96, 120, 125, 240))}).to(tl.{self.pick('int8', 'uint8')}).to(tl.int32)",
            f"({index}.to(tl.uint32) % tl.cast({size}, tl.uint32)).to(tl.int64)",
            f"tl.abs({index} - {size})",
            # Both parts wrap, and their sum does not.
            f"(({index} + {self.argument(2**31 - 1 - extent // 2)}) + {self.argument(-(2**31) + 1 + extent // 2)})",
        )

    def bounds(self, index, bound):
        if not self.odd(0.6):
            return f"({index} < {bound})"
        low = self.number(self.pick(1, 2, 4, 5, 16))
        return self.pick(
            f"({index} <= {bound} - 1)",
            f"({bound} > {index})",
            f"({index} + {low} < {bound})",
            f"({index} >= {low})",
            f"({index} >= {low}) & ({index} < {bound})",
            f"(({index} < {low}) | ({index} >= {bound}))",
            f"(~({index} >= {bound}))",
            f"({index} * 2 < {bound})",
            f"({index} < {self.loaded_number()})",
            f"({index} + {self.argument(2**31 - self.pick(4, 16, 21))} > 0)",
            f"({bound} - {index} > {low})",
            f"(({index} < {bound}) | (tl.program_id(0) == 1))",
            f"({index} % {low} != 1)",
            f"({index} // {low} < 3)",
            f"(({index} - {low}).to(tl.uint32) < tl.cast({bound}, tl.uint32))",
        )

    def by_detour(self, terms):
        """The same addresses, by way of one that is gigabytes off. So a small array has the offsets of a large one."""
        far, at = (
            self.pick(2**29, 2**30, 2**31 - 2**20, 2**31, 2**33) * self.pick(1, -1),
            self.random.randrange(len(terms)),
        )
        terms[at] += f" + {self.argument(far)}"
        terms.insert(self.random.randint(0, len(terms)), f"tl.program_id(0) * 0 + {self.argument(-far)}")
        return terms

    def window(self, shape, exclusive=False, moving=None, gap=1, private=False):
        """Axis `moving` follows the innermost loop. Elements are `gap` apart. A private window has room around it."""
        rank, grid, loop = len(shape), self.kernel.grid, self.loop
        order = list(reversed(range(rank)))
        if gap == 1 and self.chance(0.2):
            self.random.shuffle(order)
        free_axes = list(range(len(grid)))
        self.random.shuffle(free_axes)
        stride = gap * (self.pick(2, 3) if self.odd(0.3) else 1)
        terms, conditions, indices, is_masked = [], [], {}, self.chance(0.75)

        for axis in order:
            block = extent = shape[axis]
            index = f"tl.arange(0, {block})"
            if axis == moving:
                extent *= loop.trips
                index = f"{loop.counter} * {block // loop.step} + {index}"
            elif free_axes and not private and self.chance(0.6):
                grid_axis = free_axes.pop()
                extent *= grid[grid_axis]
                index = f"{self.program(grid_axis)} * {block} + {index}"
            if self.chance(0.1):
                if not exclusive and block >= 16 and self.chance(0.5):  # That makes the hints false, and yet is common.
                    index = f"({index}) % {self.argument(self.pick(16, 48, 80))}"
                index = f"tl.max_contiguous(tl.multiple_of({index}, {block}), {block})"
            own_bound = self.ragged(extent, block)
            follows_loop = axis == moving and loop.end and block == loop.block
            bound = loop.end if follows_loop else self.number(own_bound)
            index = position = indices[axis] = along(self.assign(node(None, index), "i").text, axis, rank)
            if is_masked and self.chance(0.8):
                conditions.append(self.bounds(index, bound))
                if not follows_loop and conditions[-1] == f"({index} < {bound})":
                    extent = own_bound  # The next row starts where the live part of this one ends.
            if not exclusive and self.odd(0.7):
                position = self.disturbed(index, extent, bound)
            elif self.odd(0.15):
                position = f"({self.number(extent - 1)} - {index})"
            elif not exclusive and self.odd(0.3):
                position = f"({index} + {self.number(self.pick(-4, -1, 1, 2, 4, 16))})"
            step = stride if exclusive or not self.odd(0.15) else self.pick(0, -stride)
            scale = gap if step == gap and self.chance(0.8) else self.number(step)
            terms.append(position if scale == 1 else f"{position} * {scale}")
            # Rows of records may also lie in each other's gaps.
            is_meshed = gap == stride > 1 and shape[:-1] == (2,) and grid == (1,) and self.chance(0.5)
            stride = self.pick(1, 5) if is_meshed else self.padded(stride * extent)

        for grid_axis in free_axes:
            if exclusive or self.chance(0.5):
                stride += 32 * private
                terms.append(f"{self.program(grid_axis)} * {self.number(stride)}")
                stride *= grid[grid_axis]
        if is_masked and rank > 1 and self.chance(0.1):
            relation = self.pick(">=", "<", "!=", f"< {self.number(40)} -", f"* {shape[-1]} < {self.number(200)} -")
            conditions.append(f"({indices[rank - 2]} {relation} {indices[rank - 1]})")
        if is_masked and (self.odd(0.2) or not rank):
            conditions.append(f"(tl.program_id(0) {self.pick('<', '!=')} {self.number(self.pick(1, 2, 4))})")

        if not terms:
            terms.append("tl.program_id(0) * 0")
        if self.chance(0.8):
            terms.reverse()
        if len(terms) > 1 and self.chance(0.5):
            terms = [" + ".join(terms)]
        if self.odd(0.3):
            terms = self.by_detour(terms)
        mask = self.assign(node(FLAG.shaped(shape), " & ".join(conditions)), "m") if conditions else None
        window = Window(shape, [self.assign(node(None, term), "o") for term in terms], mask, exclusive, stride)
        if gap == 1 and not private:
            self.scopes[-1].windows.append(window)
        return window

    def any_window(self, shape, exclusive=False):
        known = [
            window
            for scope in self.scopes
            for window in scope.windows
            if window.shape == shape and (window.is_exclusive or not exclusive)
        ]
        if known and self.chance(0.65):
            return self.pick(*known)
        moving = self.random.randrange(len(shape)) if shape and self.loop and self.chance(0.7) else None
        if moving is not None and shape[moving] % self.loop.step:
            moving = None
        return self.window(shape, exclusive or self.chance(0.4), moving)

    def advancing(self, type, axis):
        """Pointers and a mask for a matrix or row that the innermost loop carries, and moves along `axis`."""
        loop, shape, rank = self.loop, type.shape, len(type.shape)
        order = list(reversed(range(rank)))
        if self.chance(0.4):
            order[:2] = order[1::-1]
        terms, conditions, stride = [], [], 1
        with self.before_loop():
            for i in order:
                block = shape[i]
                index, scale = f"tl.arange(0, {block})", self.number(stride)
                if i == axis:
                    extent, step, moving = block * loop.trips, f"{block} * {scale}", along(index, i, rank)
                else:
                    grid_axis = self.random.randrange(len(self.kernel.grid))
                    extent = self.ragged(block * self.kernel.grid[grid_axis], block)
                    index, bound = f"(tl.program_id({grid_axis}) * {block} + {index})", self.number(extent)
                    if self.chance(0.4):
                        index = f"({index} % {bound})"
                    elif self.chance(0.7):
                        conditions.append(f"({along(index, i, rank)} < {bound})")
                terms.append(f"{along(index, i, rank)} * {scale}")
                stride = self.padded(stride * extent)
            offsets = " + ".join(reversed(terms))
            offsets = self.pick(offsets, f"({offsets})")
            if self.odd(0.3):
                offsets = " + ".join(f"({term})" for term in self.by_detour([offsets]))
            pointers = self.assign(node(None, f"{self.array(type.element)} + {offsets}"), "q")
        loop.epilogue.append(node(None, f"{pointers} += {step}"))
        if loop.end and shape[axis] == loop.block and self.chance(0.75):
            done = f"{loop.counter} * {loop.block // loop.step}"
            conditions.append(self.pick(f"({moving} < {loop.end} - {done})", f"({done} + {moving} < {loop.end})"))
        return pointers, node(FLAG.shaped(shape), " & ".join(conditions)) if conditions else None

    def descriptor(self, type, moving, exclusive=False):
        """A block of a new tensor descriptor or block pointer, or None if it has no such blocks."""
        shape, grid, is_pointer = type.shape, self.kernel.grid, self.chance(0.5) and HAS_BLOCK_POINTERS
        unit = 1 if is_pointer and self.odd(2) else 128 // int(re.search(r"\d+", type.element)[0])
        if not shape or shape[-1] < unit or max(shape) > 256 or len(grid) > len(shape):
            return None
        sizes, strides, position, stride = [], [], [], 1
        for axis in reversed(range(len(shape))):
            block, count, start = shape[axis], 1, "0"
            if axis == moving:
                count, start = self.loop.trips, f"{self.loop.counter} * {block // self.loop.step}"
            elif axis < len(grid):
                count, start = grid[axis], f"tl.program_id({axis}) * {block}"
            if not exclusive and self.odd(0.5):
                start += f" + {self.pick(-1, 1, 3) * (unit if stride == 1 else 1)}"
            size = self.ragged(count * block, block)
            sizes.insert(0, self.number(size))
            strides.insert(0, self.number(stride) if stride > 1 else "1")
            position.insert(0, start)
            stride = max(-(-stride * size // unit) * unit, 2)
        array = self.argument(Array(next(self.numbers), type.element, 0), "p")
        tensor, axes = f"{array}, [{', '.join(sizes)}], [{', '.join(strides)}]", list(range(len(shape)))
        text = f"tl.make_tensor_descriptor({tensor}, {list(shape)})"
        if is_pointer:
            text = f"tl.make_block_ptr({tensor}, {[0] * len(shape)}, {list(shape)}, {axes[::-1]})"
        with self.before_loop() if self.loop else contextlib.nullcontext():
            name, at = self.assign(node(None, text), "d"), f"[{', '.join(position)}]"
        if not is_pointer:
            return Described(f"{name}.load({at})", f"{name}.store({at}, {{}})")
        block, check = f"tl.advance({name}, {at})", f"boundary_check={tuple(axes)}"
        return Described(f'tl.load({block}, {check}, padding_option="zero")', f"tl.store({block}, {{}}, {check})")
