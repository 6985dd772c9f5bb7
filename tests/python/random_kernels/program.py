"""A kernel as a tree of typed pieces of text, with everything that its launch needs."""

import re
from dataclasses import dataclass, field
from math import prod

HEADER = """\
import triton
import triton.language as tl


@triton.jit
def compose(a0, b0, a1, b1):
    return a0 * a1, b0 * a1 + b1


@triton.jit
def sum_and_max(a0, b0, a1, b1):
    return a0 + a1, tl.maximum(b0, b1)


@triton.jit
def first_or_sum(is_first, a, b):
    if is_first:
        return a
    return a + b


@triton.jit
"""


@dataclass(frozen=True)
class Type:
    element: str
    shape: tuple = ()

    @property
    def size(self):
        return prod(self.shape)

    @property
    def is_float(self):
        return "float" in self.element

    def of(self, element):
        return Type(element, self.shape)

    def shaped(self, shape):
        return Type(self.element, tuple(shape))


@dataclass
class Node:
    """`text` has a field for each child. An expression has a type, unless nothing else could stand in its place."""

    type: Type | None
    text: str
    children: list = field(default_factory=list)
    body: list | None = None

    def __str__(self):
        return self.text.format(*self.children)

    def lines(self, depth):
        yield "    " * depth + str(self)
        if self.body is not None:
            for statement in self.body or [Node(None, "pass")]:
                yield from statement.lines(depth + 1)


def node(type, text, *children):
    return Node(type, text, list(children))


def constant(type, value):
    return node(type, f"tl.full({list(type.shape)}, {value}, tl.{type.element})")


@dataclass(frozen=True)
class Array:
    """A pointer argument: element `offset` of a buffer, whose element 0 is aligned. Buffers may be shared."""

    buffer: int
    element: str
    offset: int


@dataclass
class Kernel:
    seed: int
    grid: tuple
    options: dict
    body: list = field(default_factory=list)
    declared: dict = field(default_factory=dict)
    # One float of the inputs in this many is NaN, infinite or -0.0.
    rarity: int = 2**40

    def _lines(self):
        return "\n".join(Node(None, "", body=self.body).lines(0))

    @property
    def arguments(self):
        """The integers and Arrays that the body uses."""
        words = set(re.findall(r"\w+", self._lines()))
        return {name: value for name, value in self.declared.items() if name in words}

    @property
    def source(self):
        return f"{HEADER}def kernel({', '.join(self.arguments)}):{self._lines()}\n"

    def __str__(self):
        arguments = "".join(f"#   {name} = {value}\n" for name, value in self.arguments.items())
        return f"{self.source[len(HEADER) :]}# seed {self.seed}, grid {self.grid}, {self.options}\n{arguments}"
