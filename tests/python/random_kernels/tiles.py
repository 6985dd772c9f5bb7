"""Tiles in NumPy, with Triton's arithmetic.

Floats hold whole numbers, small enough for every order of summation and every fusion to give the same result. Each
element is marked as known or not: a float that is too large is not, nor is a quotient by zero. So results compare
exactly, with no tolerance for a fault to hide in. Infinities and NaN spread alike in every order, and are known too.
"""

import operator

import numpy as np

FLOAT_LIMITS = {"float8e5": 8, "bfloat16": 256, "float16": 2048, "float32": 2**22, "float64": 2**50}
INTEGERS = ["int1", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]


class Undefined(Exception):
    """The kernel has no single right result."""


def held_as(element):
    return np.dtype("float64" if element in FLOAT_LIMITS else "bool" if element == "int1" else element)


def finite_size(values):
    """The magnitude of each value that a result could be rounded by."""
    return np.where(np.isfinite(values), abs(values.astype(float)), 0)


def lift(value, like=None):
    if isinstance(value, Tile):
        return value
    return Tile(value, like.element if isinstance(like, Tile) else "float32" if isinstance(value, float) else "int32")


def pair(a, b):
    """Literals take the type of the other operand, and of two integer types the wider wins."""
    a, b = lift(a, b), lift(b, a)
    if a.element != b.element:
        assert {a.element, b.element} == {"int32", "int64"}, (a.element, b.element)
        return a.to("int64"), b.to("int64")
    return a, b


def binary(function, result=None, bound=None):
    """`bound` gives the magnitude that a float must be able to hold."""

    def apply(a, b):
        a, b = pair(a, b)
        tile = Tile(function(a.values, b.values), result or a.element, a.known & b.known)
        return tile.if_exact(bound(finite_size(a.values), finite_size(b.values))) if bound and a.is_float else tile

    return apply


def swapped(method):
    return lambda a, b: method(b, a)


def truncating(function):
    def apply(a, b):
        a, b = pair(a, b)
        undefined = (b.values == 0) | ((b.values == -1) & (a.values == np.iinfo(a.values.dtype).min))
        divisor = np.where(undefined, 1, b.values).astype(a.values.dtype)
        return Tile(function(a.values, divisor), a.element, a.known & b.known & ~undefined)

    return apply


class Tile:
    __array_ufunc__ = None

    def __init__(self, values, element, known=True):
        self.element = element
        self.values = np.asarray(values).astype(held_as(element), copy=False)
        self.shape = self.values.shape
        self.known = np.broadcast_to(known, self.shape)
        self.is_float = element in FLOAT_LIMITS

    def if_exact(self, magnitude, limit=None):
        known = self.known & (magnitude <= (limit or FLOAT_LIMITS[self.element]))
        return Tile(np.where(known, self.values, 0), self.element, known)

    def moved(self, function):
        return Tile(function(self.values), self.element, function(self.known))

    def mapped(self, function):
        return Tile(function(self.values), self.element, self.known)

    def certain(self):
        if not self.known.all():
            raise Undefined("an address, mask or branch depends on an undefined value")
        return self.values

    def to(self, element):
        if element == self.element:
            return self
        if element in FLOAT_LIMITS:
            result = Tile(self.values, element, self.known)
            return result.if_exact(finite_size(result.values))
        if not self.is_float:
            return Tile(self.values, element, self.known)
        fits = (np.iinfo(element).min <= self.values) & (self.values <= np.iinfo(element).max)
        return Tile(np.where(fits, self.values, 0), element, self.known & fits)

    def __getitem__(self, index):
        return self.moved(lambda array: array[index])

    def __bool__(self):
        return bool(self.certain())

    def __index__(self):
        return int(self.certain())

    def __neg__(self):
        return self.mapped(np.negative)

    def __invert__(self):
        return self.mapped(np.invert)

    __add__ = __radd__ = binary(operator.add, bound=operator.add)
    __sub__ = binary(operator.sub, bound=operator.add)
    __rsub__ = swapped(__sub__)
    __mul__ = __rmul__ = binary(operator.mul, bound=operator.mul)
    __floordiv__ = truncating(lambda a, b: (a - np.fmod(a, b)) // b)
    __mod__ = truncating(np.fmod)
    __and__ = binary(operator.and_)
    __or__ = binary(operator.or_)
    __xor__ = binary(operator.xor)
    __lshift__ = binary(operator.lshift)
    __rshift__ = binary(operator.rshift)
    __lt__ = binary(operator.lt, "int1")
    __le__ = binary(operator.le, "int1")
    __gt__ = binary(operator.gt, "int1")
    __ge__ = binary(operator.ge, "int1")
    __eq__ = binary(operator.eq, "int1")
    __ne__ = binary(operator.ne, "int1")
    __hash__ = None
