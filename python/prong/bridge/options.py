"""The options of one compile: Triton's launch keywords, what its front end asks of a target, and the backend's own."""

import hashlib
from collections.abc import Mapping
from typing import Any

from triton import knobs

from ..adapters import Adapter
from ..errors import UnsupportedError
from ..session import Description

# Keywords that only tune. A backend that lacks one ignores it.
_TUNING = {"num_warps": 4, "num_stages": 3, "num_ctas": 1, "launch_pdl": False} | dict.fromkeys(
    """allow_flush_denorm clc enable_reflect_ftz fpsan_homomorphic_casts instrumentation_mode ir_override
    kpack llvm_fn_attrs matrix_instr_nonkdim maxnreg min_shared_mem num_buffers_warp_spec num_consumer_groups
    ptx_options ptx_version reg_dec_producer reg_inc_consumer sched4reg schedule_hint waves_per_eu
    wgp_cu_mode""".split()
)
# Keywords that change what a kernel means, with their usual value. A backend that lacks one refuses the other value.
_BINDING = {"enable_fp_fusion": True, "launch_cooperative_grid": False}
_MATHS_LIBRARIES = {"libdevice", "ocml", "ockl"}
FP8_TYPES = {"f8E4M3FN": "fp8e4nv", "f8E5M2": "fp8e5", "f8E4M3FNUZ": "fp8e4b8", "f8E5M2FNUZ": "fp8e5b16"}


def front_end_arch(description: Description) -> str:
    return description.arch.replace("_", "")


class Options:
    """Triton reads the attributes, copies them into the kernel's metadata, and accepts their names as keywords."""

    def __init__(self, description: Description, adapter: Adapter, given: Mapping[str, Any]) -> None:
        fp8_types = (FP8_TYPES[name] for name in description.types if name in FP8_TYPES)
        front_end = {
            "debug": False,
            "sanitize_overflow": True,
            "extern_libs": (),
            "arch": front_end_arch(description),
            "backend_name": description.backend,
            "warp_size": description.warp_size,
            "supported_fp8_dtypes": (*fp8_types, *adapter.custom_fp8_types),
            "deprecated_fp8_dot_operand_dtypes": adapter.custom_fp8_types,
            "allowed_dot_input_precisions": tuple(description.dot_precisions),
            "default_dot_input_precision": next(iter(description.dot_precisions), "ieee"),
            "max_num_imprecise_acc_default": 2**30,  # As on Hopper: fp8 units may sum with fewer bits.
        }
        defaults: dict[str, Any] = _TUNING | _BINDING | front_end | description.options
        defaults["bound_grid"] = True  # A larger grid compiles the kernel again, at its launch.
        defaults["enable_fp_fusion"] = knobs.language.default_fp_fusion
        values = {name: default if given.get(name) is None else given[name] for name, default in defaults.items()}

        values["enable_fp_fusion"] &= not getattr(knobs.language, "force_disable_fp_fusion", False)
        # Without `debug` the front end drops the assertions, after building all that they would have checked.
        values["sanitize_overflow"] = bool(values["sanitize_overflow"] and values["debug"])
        values["extern_libs"] = tuple(dict(values["extern_libs"]).items())
        values.update(arch=front_end["arch"], prong_target=description.target)
        _refuse_unsupported(description, values)
        vars(self).update(values)

    def hash(self) -> str:
        return hashlib.sha256(repr(sorted(vars(self).items())).encode()).hexdigest()


def _refuse_unsupported(description: Description, values: Mapping[str, Any]) -> None:
    for name, usual in _BINDING.items():
        if name not in description.options and values[name] != usual:
            raise UnsupportedError(f"the target '{description.backend}' does not support {name}={values[name]}")
    if values["ir_override"] and not values["ir_override"].endswith(".ttir"):
        raise UnsupportedError(f"ir_override names '{values['ir_override']}', and Prong can take only a .ttir file")
    for name, _ in values["extern_libs"]:
        if name not in _MATHS_LIBRARIES:
            raise UnsupportedError(f"extern_libs names '{name}', and Prong links only the target's maths library")


def backend_options(description: Description, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that are in the backend's schema."""
    options = {name: values[name] for name in description.options}
    for name, value in options.items():
        if not isinstance(value, int | float | str):
            raise TypeError(f"the option '{name}' must be a number or a string, and is {value!r}")
    return options
