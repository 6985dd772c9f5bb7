"""Compiles a kernel for argument types, not for arguments, so that the artifact can be launched without Python."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from typing import Any

from . import activation
from .errors import BadInputError

_TYPE = re.compile(
    r"(?P<type>(?P<pointer>\*k?)?(?:(?P<integer>[iu](?:1|8|16|32|64))|bf16|fp(?:16|32|64|8e4nv|8e4b8|8e5|8e5b16)))"
    r"(?::(?P<divisor>\d+))?"
)


def compile(
    kernel: Any, signature: Mapping[str, Any], target: str = "cpu", simulate: bool = False, **options: Any
) -> bytes:
    """The artifact file of a `@triton.jit` function. It needs no activation, and with a full target no device.

    `signature` gives a type for each parameter, such as "*fp32" or "i32", and a value for each `tl.constexpr`. A suffix
    such as ":16" promises that the address or integer is a multiple of that, which each launch checks. `options` are
    those of a launch, such as `num_warps`.
    """
    import triton
    from triton.compiler import ASTSource

    if not isinstance(kernel, triton.JITFunction):
        raise TypeError(
            f"expected a @triton.jit function, and got {type(kernel).__name__}; "
            "for a tuned kernel, pass its `fn` with the values of one configuration"
        )
    if not isinstance(signature, Mapping):
        raise TypeError(f"a signature maps names to types, as {{'x': '*fp32'}} does, and this is {signature!r}")
    source = ASTSource(kernel, *_read_signature(kernel, signature))
    with activation.borrowed(target, simulate):
        backend = triton.compiler.make_backend(triton.runtime.driver.active.get_current_target())
        if unknown := options.keys() - vars(backend.parse_options({})).keys():
            raise BadInputError(f"the target '{target}' has no option '{min(unknown)}'")
        artifact: bytes = triton.compile(source, options={"debug": kernel.debug, "bound_grid": False} | options).kernel
    return artifact


def _read_signature(kernel: Any, signature: Mapping[str, Any]) -> tuple[dict[Any, Any], ...]:
    """The types, constants and attributes, as Triton takes them."""
    subject = f"kernel '{kernel.__name__}'"
    if unknown := signature.keys() - set(kernel.arg_names):
        raise BadInputError(f"{subject} has no parameter '{min(unknown)}'; it has {', '.join(kernel.arg_names)}")
    types: dict[str, str] = {}
    constants, attributes = {}, {}
    for index, parameter in enumerate(kernel.params):
        name = parameter.name
        given = signature.get(name, parameter.default if parameter.is_constexpr else inspect.Parameter.empty)
        if given is inspect.Parameter.empty:
            raise BadInputError(f"{subject} needs a {'value' if parameter.is_constexpr else 'type'} for '{name}'")
        if parameter.is_constexpr or given is None:
            types[name], constants[name] = "constexpr", given
            continue
        match = _TYPE.fullmatch(given) if isinstance(given, str) else None
        if not match:
            raise BadInputError(f"'{name}' of {subject} needs a type such as *fp32, *fp16:16 or i32, not {given!r}")
        types[name] = match["type"]
        if match["divisor"]:
            divisor = int(match["divisor"])
            if divisor.bit_count() != 1 or divisor >= 2**31 or not (match["pointer"] or match["integer"]):
                raise BadInputError(
                    f"'{name}' of {subject} cannot be {given}: only a pointer or an integer has a divisor, "
                    "which is a power of two"
                )
            attributes[index,] = [["tt.divisibility", divisor]]
    return types, constants, attributes
