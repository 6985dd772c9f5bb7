"""What a kernel under construction has so far: arguments, and the variables of each open scope."""

import contextlib
import itertools
import random
from dataclasses import dataclass, field

from .program import Array, Kernel, Node, node


@dataclass
class Loop:
    """`counter` goes from 0 in steps of `step`, up to the argument `end`, which is about `trips` times `block`."""

    counter: str
    step: int
    end: str | None
    block: int
    trips: int
    epilogue: list = field(default_factory=list)


@dataclass
class Scope:
    body: list
    loop: Loop | None = None
    variables: list = field(default_factory=list)
    windows: list = field(default_factory=list)


class Builder:
    def __init__(self, seed, attempt):
        self.random = random.Random(f"{seed} {attempt}")
        grid = self.pick((1,), (1,), (1,), (2,), (3,), (3,), (5,), (19,), (2, 2), (3, 2), (2, 1, 2))
        options = {"num_warps": self.pick(1, 2, 4, 4, 4, 8, 8, 16), "num_stages": self.pick(1, 2, 3, 3, 4)}
        self.kernel = Kernel(seed, grid, options, rarity=self.pick(5, 100, 2000, *[Kernel.rarity] * 4))
        self.scopes = [Scope(self.kernel.body)]
        self.numbers = itertools.count()
        # How often things are unaligned, strided or wrapped. The fastest paths want nothing of the kind.
        self.oddness = self.pick(0, 0.05, 0.2, 0.5)

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def odd(self, factor=1):
        return self.chance(self.oddness * factor)

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def argument(self, value, prefix="n"):
        name = self.name(prefix)
        self.kernel.declared[name] = value
        return name

    def number(self, value):
        """Text for an integer that is known at compile time or, more often, only at the launch."""
        if self.chance(0.3):
            return str(value)
        name = self.argument(value)
        if value > 1 and self.chance(0.05):
            self.emit(f"tl.assume({name} {self.pick('> 0', '>= 0', f'<= {value}', f'> {value - 1}')})")
        return name

    def array(self, element):
        return self.argument(Array(next(self.numbers), element, self.pick(1, 2, 3, 4, 8) if self.odd() else 0), "p")

    def alias(self, name, distance=0):
        array = self.kernel.declared[name]
        return self.argument(Array(array.buffer, array.element, array.offset + distance), "p")

    def emit(self, text, *children):
        self.scopes[-1].body.append(node(None, text, *children))

    def barrier(self):
        """It changes no result, but keeps some transformations away."""
        if self.chance(0.25):
            self.emit("tl.debug_barrier()")

    def assign(self, value, prefix="t"):
        """Names a value, without offering it to later expressions."""
        name = self.name(prefix)
        self.emit(name + " = {}", value)
        return node(value.type, name)

    def share(self, value):
        variable = self.assign(value, "v")
        self.scopes[-1].variables.append(variable)
        return variable

    @property
    def variables(self):
        return [variable for scope in self.scopes for variable in scope.variables]

    @property
    def loop(self):
        return self.scopes[-1].loop

    @contextlib.contextmanager
    def block(self, header, *children, loop=None):
        scope = Scope([], loop)
        self.scopes.append(scope)
        yield
        self.scopes.pop()
        self.scopes[-1].body.append(Node(None, header, list(children), scope.body + (loop.epilogue if loop else [])))

    @contextlib.contextmanager
    def before_loop(self):
        inner = self.scopes.pop()
        yield
        self.scopes.append(inner)
