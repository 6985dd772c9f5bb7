"""Runs a kernel's text with a `tl` made of NumPy, which shares nothing with Triton or Prong."""

import itertools
from types import SimpleNamespace

import numpy as np

from .program import HEADER, Array
from .tiles import FLOAT_LIMITS, INTEGERS, Tile, Undefined, binary, finite_size, held_as, lift, pair

REACH = 1 << 20
NOISE = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 10007)
UNUSUAL = np.array([np.nan, np.inf, -np.inf, -0.0])


class Buffer:
    """Elements -REACH to REACH, of which the kernel touches those from `low` to `high`."""

    def __init__(self, number, element, rarity):
        self.number, self.element, self.rarity = number, element, rarity
        self.changed = np.zeros(2 * REACH, held_as(element))
        self.is_written, self.is_unknown = np.zeros((2, 2 * REACH), bool)
        self.low, self.high = REACH, -REACH
        self.accesses = []
        self.has_plain_store = self.is_fetched = False

    def initial(self, at):
        noise = NOISE[(at + 977 * self.number) % len(NOISE)]
        if self.element not in FLOAT_LIMITS:
            return noise.astype(held_as(self.element))
        return np.where((noise >> 8) % self.rarity == 0, UNUSUAL[(noise >> 40) % len(UNUSUAL)], noise % 9 - 4)

    def read(self, at):
        return Tile(
            np.where(self.is_written[at], self.changed[at], self.initial(at)), self.element, ~self.is_unknown[at]
        )

    def write(self, at, tile):
        self.changed[at], self.is_written[at], self.is_unknown[at] = tile.values, True, ~tile.known

    def include(self, at):
        self.low, self.high = min(self.low, int(np.min(at))), max(self.high, int(np.max(at)))
        if max(-self.low, self.high) >= REACH:
            raise Undefined("an address is too far out")

    def check_races(self):
        """A written element belongs to one program. That program's accesses keep their order, barriers or not."""
        if self.accesses and (self.has_plain_store or self.is_fetched):
            at, program, is_write = map(np.concatenate, zip(*self.accesses, strict=True))
            _, first, group = np.unique(at, return_index=True, return_inverse=True)
            if ((np.bincount(group, is_write) > 0)[group] & (program != program[first][group])).any():
                raise Undefined("a race")


class Pointers:
    def __init__(self, buffer, at):
        self.buffer, self.at = buffer, at

    def __add__(self, offsets):
        return Pointers(self.buffer, self.at + lift(offsets).to("int64"))


class Fetched:
    """What an atomic returns. Using it makes the order of atomics matter."""

    def __init__(self, buffer, tile):
        self.buffer, self.tile = buffer, tile

    def to(self, element):
        self.buffer.is_fetched = True
        return self.tile.to(element)


class Descriptor:
    def __init__(self, tl, base, sizes, strides, block):
        self.tl, self.base, self.axes, self.block = tl, base, list(zip(sizes, strides, strict=True)), block

    def window(self, position):
        at, live = 0, True
        for (size, stride), start, index in zip(self.axes, position, np.indices(self.block), strict=True):
            index = index + int(start)
            at, live = at + index * int(stride), live & (index >= 0) & (index < int(size))
        return self.base + lift(at), Tile(live, "int1")

    def load(self, position):
        return self.tl.load(*self.window(position))

    def store(self, position, value):
        pointers, mask = self.window(position)
        self.tl.store(pointers, value, mask)


def folding(function):
    def fold(x, axis=None, keep_dims=False):
        values = function.reduce(x.values, axis, x.values.dtype, keepdims=keep_dims)
        tile = Tile(values, x.element, x.known.all(axis, keepdims=keep_dims))
        rounds = function is np.add and x.is_float
        return tile.if_exact(finite_size(x.values).sum(axis, keepdims=keep_dims)) if rounds else tile

    return staticmethod(fold)


def atomic(function):
    def update(self, pointers, value, mask=True, sem=None):
        buffer, (at, live) = pointers.buffer, self._access(pointers, mask, True)
        old, operand = buffer.read(at), self.broadcast_to(value, at.shape)[live]
        touched, group = np.unique(at[live], return_inverse=True)
        start = buffer.read(touched)
        values, known, magnitude = start.values.copy(), start.known.copy(), finite_size(start.values)
        function.at(values, group, operand.values)
        np.logical_and.at(known, group, operand.known)
        np.add.at(magnitude, group, finite_size(operand.values))
        result = Tile(values, buffer.element, known)
        # The bound leaves room for other programs' parts, in any order.
        buffer.write(touched, result.if_exact(16 * magnitude) if result.is_float else result)
        return Fetched(buffer, Tile(old.values, old.element, old.known & live & (len(touched) == len(group))))

    return update


class Language:
    """The part of `triton.language` that generated kernels use."""

    def __init__(self, grid):
        self.grid, self.position, self.program, self.work = grid, None, 0, 0
        vars(self).update({name: name for name in [*FLOAT_LIMITS, *INTEGERS]})

    def program_id(self, axis):
        return lift(self.position[axis])

    def num_programs(self, axis):
        return lift(self.grid[axis])

    def assume(self, claim):
        assert claim

    def debug_barrier(self):
        pass

    def range(self, *bounds, **tuning):
        steps = range(*bounds)
        if len(steps) > 40:
            raise Undefined("a long loop")
        return map(lift, steps)

    def _access(self, pointers, mask, is_write):
        at, live = np.broadcast_arrays(pointers.at.certain(), lift(mask).certain().astype(bool))
        self.work += at.size
        if self.work > 600_000:
            raise Undefined("too much work")
        if live.any():
            pointers.buffer.include(at[live])
            pointers.buffer.accesses.append(np.broadcast_arrays(at[live], self.program, is_write))
        return np.where(live, at, 0), live

    def load(self, pointers, mask=True, other=0, boundary_check=None, **caching):
        if boundary_check:
            pointers, mask = pointers
        at, live = self._access(pointers, mask, False)
        loaded = pointers.buffer.read(at)
        return self.where(Tile(live, "int1"), loaded, lift(other, loaded))

    def store(self, pointers, value, mask=True, boundary_check=None):
        if boundary_check:
            pointers, mask = pointers
        at, live = self._access(pointers, mask, True)
        if len(np.unique(at[live])) < live.sum():
            raise Undefined("a race within one store")
        pointers.buffer.has_plain_store = True
        pointers.buffer.write(at[live], self.broadcast_to(value, at.shape)[live])

    def make_tensor_descriptor(self, *arguments):
        return Descriptor(self, *arguments)

    def make_block_ptr(self, base, sizes, strides, offsets, block, order):
        return Descriptor(self, base, sizes, strides, block)

    def advance(self, described, position):
        return described.window(position)

    def atomic_cas(self, pointers, expected, value):
        old = self.load(pointers)
        self.store(pointers, self.where(old == expected, value, old))
        return old

    def atomic_xchg(self, pointers, value):
        old = self.load(pointers)
        self.store(pointers, value)
        return old

    atomic_add, atomic_max, atomic_min = atomic(np.add), atomic(np.maximum), atomic(np.minimum)
    atomic_or, atomic_xor = atomic(np.bitwise_or), atomic(np.bitwise_xor)
    sum, max, min, xor_sum = folding(np.add), folding(np.fmax), folding(np.fmin), folding(np.bitwise_xor)
    maximum, minimum = staticmethod(binary(np.fmax)), staticmethod(binary(np.fmin))

    def arange(self, start, end):
        return lift(np.arange(start, end))

    def full(self, shape, value, element):
        return Tile(np.full(shape, value), element)

    def cast(self, x, element):
        return lift(x).to(element)

    def multiple_of(self, x, claim):
        return x

    max_contiguous = multiple_of

    def sort(self, x, descending):
        ordered = Tile(np.sort(x.values), x.element, x.known.all(-1, keepdims=True))
        return self.flip(ordered, -1) if descending else ordered

    def cdiv(self, a, b):
        return (a + (b - 1)) // b

    def abs(self, x):
        return x.mapped(np.abs)

    def floor(self, x):
        return x.mapped(np.floor)

    def exp(self, x):
        return x.mapped(np.exp)

    def sqrt(self, x):
        return x.mapped(np.sqrt)

    def where(self, condition, a, b):
        if isinstance(a, Pointers):
            return a if condition else b
        a, b = pair(a, b)
        chosen = condition.values
        return Tile(
            np.where(chosen, a.values, b.values), a.element, condition.known & np.where(chosen, a.known, b.known)
        )

    def broadcast_to(self, x, shape):
        return x.moved(lambda array: np.broadcast_to(array, shape))

    def reshape(self, x, shape):
        return x.moved(lambda array: array.reshape(shape))

    def permute(self, x, order):
        return x.moved(lambda array: array.transpose(order))

    def flip(self, x, axis):
        return x.moved(lambda array: np.flip(array, axis))

    def join(self, a, b):
        return Tile(np.stack([a.values, b.values], -1), a.element, np.stack([a.known, b.known], -1))

    def split(self, x):
        return x[..., 0], x[..., 1]

    def gather(self, x, index, axis):
        return x.moved(lambda array: np.take_along_axis(array, index.certain(), axis))

    def histogram(self, x, bins):
        return Tile(np.bincount(x.certain(), minlength=bins), "int32")

    def argmax(self, x, axis):
        return Tile(x.values.argmax(axis), "int32", (x.known & ~np.isnan(x.values)).all(axis))

    def cumsum(self, x, axis, reverse=False):
        if reverse:
            return self.flip(self.cumsum(self.flip(x, axis), axis), axis)
        tile = Tile(x.values.cumsum(axis, x.values.dtype), x.element, np.logical_and.accumulate(x.known, axis))
        return tile.if_exact(finite_size(x.values).cumsum(axis)) if x.is_float else tile

    def associative_scan(self, tiles, axis, combine, reverse=False):
        if reverse:
            flipped = self.associative_scan([self.flip(x, axis) for x in tiles], axis, combine)
            return [self.flip(x, axis) for x in flipped]
        length = tiles[0].shape[axis]
        place = np.arange(length).reshape([-1] + [1] * (len(tiles[0].shape) - axis - 1))
        for distance in (1 << bit for bit in range(length.bit_length() - 1)):
            earlier = [x.moved(lambda array, distance=distance: np.roll(array, distance, axis)) for x in tiles]
            combined = zip(combine(*earlier, *tiles), tiles, strict=True)
            tiles = [self.where(Tile(place >= distance, "int1"), new, old) for new, old in combined]
        return tiles

    def reduce(self, tiles, axis, combine):
        return [x.moved(lambda array: array.take(-1, axis)) for x in self.associative_scan(tiles, axis, combine)]

    def dot(self, a, b, total=None, input_precision=None, out_dtype=None):
        element = out_dtype or ("float32" if a.is_float else "int32")
        total = Tile(0, element) if total is None else total
        if a.is_float:  # TF32 has the precision of float16.
            a, b = (x.if_exact(finite_size(x.values), FLOAT_LIMITS["float16"]) for x in (a, b))
        left, right = a.values.astype(float), b.values.astype(float)
        known = a.known.all(-1, keepdims=True) & b.known.all(-2, keepdims=True) & total.known
        if not a.is_float:
            return Tile((left @ right).astype(np.int64) + total.values, element, known)
        # Matrix units sum products of 8-bit floats in few bits.
        limit = FLOAT_LIMITS["float16" if a.element == "float8e5" else element]
        return Tile(left @ right + total.values, element, known).if_exact(
            finite_size(left) @ finite_size(right) + finite_size(total.values), limit
        )


def evaluate(kernel):
    """The Buffers after a launch, by number. Raises Undefined."""
    tl, buffers, arguments = Language(kernel.grid), {}, []
    for value in kernel.arguments.values():
        if isinstance(value, Array):
            if value.buffer not in buffers:
                buffers[value.buffer] = Buffer(value.buffer, value.element, kernel.rarity)
            buffers[value.buffer].include(value.offset)
            arguments.append(Pointers(buffers[value.buffer], Tile(value.offset, "int64")))
        else:
            arguments.append(Tile(value, "int32" if -(2**31) <= value < 2**31 else "int64"))
    names = {"tl": tl, "triton": SimpleNamespace(jit=lambda function: function)}
    exec(kernel.source[HEADER.index("@") :], names)
    with np.errstate(all="ignore"):
        for tl.program, tl.position in enumerate(itertools.product(*map(range, kernel.grid))):
            names["kernel"](*arguments)
    for buffer in buffers.values():
        buffer.check_races()
    return buffers
