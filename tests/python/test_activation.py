"""Turning Prong on and off, changing targets, and what a whole process sees."""

import os

import numpy as np
import pytest
import triton
from kernels import add
from numpy.testing import assert_array_equal
from processes import python
from samples import random
from triton.compiler import CompiledKernel
from triton.runtime.autotuner import Autotuner

import prong

LAUNCH = """
import sys, numpy, prong, kernels
x = numpy.ones(8, numpy.float32)
"""


@pytest.fixture(autouse=True)
def deactivated_afterwards():
    yield
    prong.deactivate()


def tritons_state():
    owners = triton.JITFunction, CompiledKernel, Autotuner, triton.runtime.driver, triton.runtime.cache
    return [dict(triton.backends.backends), *(dict(vars(owner)) for owner in owners)]


def test_deactivate_leaves_triton_as_it_was():
    before, attributes, x = tritons_state(), set(vars(add)), random(8)
    for target in ("cpu", "cuda:sm_90a"):
        prong.activate(target)
        assert triton.runtime.driver.active.get_current_target().backend == target.split(":")[0]
        add.warmup(x, x, x, 8, grid=(1,))
    prong.deactivate()
    assert tritons_state() == before
    assert not add.device_caches
    assert not [name for name in set(vars(add)) - attributes if "prong" in name]


def test_target_changes_between_two_launches_of_one_kernel():
    x, kernels = random(100), []
    for target, simulate in [("cpu", False), ("cuda:sm_90a", True), ("cuda:sm_80", True), ("cpu", False)]:
        prong.activate(target, simulate=simulate)
        for _ in range(2):
            out = np.zeros(100, np.float32)
            kernel = add[(2,)](x, x, out, 100)
            assert_array_equal(out, 2 * x)
            assert kernel.metadata.prong_target.startswith(target)
        kernels.append(kernel)
    assert len({kernel.hash for kernel in kernels}) == 3


def test_compiled_kernel_remembers_its_runtime():
    x, kernels = random(100), []
    for target, simulate in [("cuda:sm_90a", True), ("cpu", False)]:
        prong.activate(target, simulate=simulate)
        kernels.append(add.warmup(x, x, x, 100, grid=(2,)))
    prong.deactivate()
    for kernel in kernels:
        out = np.zeros(100, np.float32)
        kernel[(2,)](x, x, out, 100, 64)
        assert_array_equal(out, 2 * x)


@pytest.mark.parametrize(("name", "text"), [("tpu", "tpu"), ("cuda:sm_9", "sm_9"), ("cpu,,", "cpu,,")])
def test_bad_target_changes_nothing(name, text):
    prong.activate("cpu")
    with pytest.raises(prong.Error, match=text):
        prong.activate(name)
    assert triton.runtime.driver.active.get_current_target().backend == "cpu"


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: prong.activate(3), "a target is a string such as 'cpu' or 'cuda:sm_90a', not 3"),
        (lambda: prong.activate("cpu\0,x"), "cannot be printed"),
        (lambda: prong.open_device(None), "a target is a string"),
        (lambda: prong.open_device("cpu", "0"), "index is a whole number from 0 up, not '0'"),
        (lambda: prong.compile(add, ["*fp32"]), "a signature maps names to types"),
        (lambda: prong.as_tensor([1]), "takes a NumPy array, not list"),
    ],
)
def test_argument_of_the_wrong_kind_is_named(call, text):
    with pytest.raises((TypeError, ValueError), match=text):
        call()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start a process whose effective group is not its own")
def test_raised_privileges_hide_tritons_tool_variables():
    show = "from prong.installation import option_defaults; print(option_defaults()['ptxas'])"
    start = "import os, sys; os.setegid(int(sys.argv[1])); os.execv(sys.executable, [sys.executable, *sys.argv[2:]])"
    plain, raised = (
        python("-c", start, os.getgid() + more, "-c", show, TRITON_PTXAS_PATH="/mine").stdout for more in (0, 1)
    )
    assert plain == "/mine\n" and raised.endswith("/triton/backends/nvidia/bin/ptxas\n")


def test_disabled_entry_is_named(tmp_path, monkeypatch):
    (tmp_path / "off.toml").write_text("format = 1\n[plugins.nvidia]\nenabled = false\n")
    monkeypatch.setenv("PRONG_REGISTRY", str(tmp_path))
    with pytest.raises(prong.UnavailableError, match=r"(?s)nvidia.*disabled|disabled.*nvidia"):
        prong.activate("cuda:sm_90a")


def test_broken_registry_file_is_a_warning(tmp_path, monkeypatch):
    (tmp_path / "broken.toml").write_text("format = 1\n[plugins.acme\n")
    monkeypatch.setenv("PRONG_REGISTRY", str(tmp_path))
    with pytest.warns(UserWarning, match=r"broken\.toml:2"):
        prong.activate("cpu")


def test_vendor_package_brings_a_registry_file_and_an_adapter(tmp_path, monkeypatch):
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text("[prong.plugins]\nacme = acme\n")
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme/acme.toml").write_text('format = 1\n[plugins.cpu]\npython = "acme:Acme"\n')
    (tmp_path / "acme/__init__.py").write_text(
        "import prong.adapters\nclass Acme(prong.adapters.Adapter):\n def triton_arch(self, description): return 'acme'"
    )
    monkeypatch.syspath_prepend(tmp_path)
    prong.activate("cpu")
    assert triton.runtime.driver.active.get_current_target().arch == "acme"

    (tmp_path / "acme/acme.toml").write_text('format = 1\n[plugins.cpu]\npython = "acme:Missing"\n')
    with pytest.raises(prong.UnavailableError, match="acme:Missing"):
        prong.activate("cpu")


@pytest.mark.slow
def test_import_is_light():
    python("-c", "import sys, prong; assert not {'triton', 'torch', 'numpy'} & set(sys.modules)")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "loaded"), [("cpu", {"cpu"}), ("cuda:sm_90a", {"nvidia"})])
def test_compiling_loads_one_plugin_and_no_pytorch(name, loaded):
    script = f"""{LAUNCH}
prong.activate("{name}")
kernels.add.warmup(x, x, x, 8, grid=(1,))
assert "torch" not in sys.modules
print(open("/proc/self/maps").read())"""
    maps = python("-c", script).stdout
    assert {name for name in ("cpu", "nvidia", "sim") if f"libprong_{name}.so" in maps} == loaded


@pytest.mark.slow
def test_unchanged_script_runs_with_no_compiler_on_the_path(tmp_path):
    (tmp_path / "beside.py").write_text("")
    script = tmp_path / "script.py"
    script.write_text(f"{LAUNCH}import beside\nkernels.add[(1,)](x, x, x, 8)\nprint(__name__, x.sum(), sys.argv[1:])")
    result = python("-m", "prong", "--target", "cpu", script, "--target", "7", PATH=tmp_path)
    assert (result.stdout, result.stderr) == ("__main__ 16.0 ['--target', '7']\n", "")
    result = python("-m", "prong", "--target", "tpu", script, check=False)
    assert result.returncode == 1 and "tpu" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.slow
def test_command_runs_the_native_program():
    assert "nvidia" in python("-c", "from prong.command import main; main()", "plugins").stdout
