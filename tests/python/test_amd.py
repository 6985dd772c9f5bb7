"""The AMD plugin: its code objects, and its kernels in the simulator."""

import argparse
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import triton
import triton.language as tl
from conftest import AMD, PLACES

import prong

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=AMD, ids=lambda place: place.name)
def amd(request):
    with request.param.active() as place:
        yield place


@pytest.fixture
def mi300():
    with PLACES["gfx942"].active() as place:
        yield place


@pytest.fixture
def workloads(monkeypatch):
    """Runs one at its small size, checks the result, and gives the compiled kernel."""
    monkeypatch.syspath_prepend(ROOT / "bench/workloads")
    import matrix  # noqa: F401
    import run
    import streaming  # noqa: F401

    def check(name):
        run.torch.manual_seed(0)
        launch = run.WORKLOADS[name]("cpu", run.SMALL)
        run.verify(launch, run.torch.float64, argparse.Namespace(prong="hip"))
        return launch.kernel.warmup(*launch.args, grid=launch.grid, **launch.options)

    check.names = list(run.WORKLOADS)
    return check


def read_elf(code, folder, *flags):
    path = folder / "kernel.hsaco"
    path.write_bytes(code)
    result = subprocess.run(["llvm-readelf-22", *flags, path], capture_output=True, text=True, check=True)
    assert not result.stderr
    return result.stdout


@pytest.mark.slow
def test_workloads_are_right_and_become_code_objects(amd, workloads, tmp_path):
    assert len(workloads.names) == 27
    for name in workloads.names:
        kernel = workloads(name)
        text = read_elf(kernel.asm["hsaco"], tmp_path, "--all")
        assert "DYN (Shared object file)" in text and "Invalid AMDGPU Metadata" not in text
        assert re.search(rf"amdhsa.target: +amdgcn-amd-amdhsa--{amd.name}\n", text)
        assert re.search(rf"\.symbol: +{kernel.name}\.kd\n", text)
        if name.startswith(("matmul", "attention")) and (name, amd.name) != ("matmul_tf32", "gfx1100"):
            assert re.search(r"amdgcn\.(mfma|wmma)", kernel.asm["llir"]) and "buffer.load" in kernel.asm["llir"]


@pytest.mark.slow
def test_loop_of_pick_source_carries_no_tile_of_pointers(mi300, workloads):
    before, after = workloads("pick_source").asm["steps"].split("// After amd.canonicalize-pointers")
    assert "x!tt.ptr" in re.findall(r"scf\.for.*", before)[-1]
    assert "x!tt.ptr" not in re.findall(r"scf\.for.*", after)[0]


@triton.jit
def talkative(x, n):
    i = tl.arange(0, 64)
    tl.device_assert(i < n, "too few")
    tl.device_print("x", tl.load(x))
    tl.store(x + i, tl.sin(tl.load(x + i)))


def test_descriptor_leads_to_the_code_and_libraries_are_linked(amd, tmp_path):
    kernel = talkative.warmup(np.zeros(64, np.float32), 64, grid=(1,), debug=True)
    text = read_elf(kernel.asm["hsaco"], tmp_path, "--dyn-syms", "--relocs", "--segments")
    symbols = {name: int(address, 16) for address, name in re.findall(r"\d+: (\w{16}) .* (talk\S+)", text)}
    assert "no relocations" in text and len(re.findall(" UND ", text)) == 1
    # The first segment starts the file, and holds the descriptor. Its third word of 64 bits is the way to the code.
    distance = np.frombuffer(kernel.asm["hsaco"], np.int64, 3, symbols["talkative.kd"])[2]
    assert symbols["talkative.kd"] + distance == symbols["talkative"] and symbols["talkative"] % 256 == 0
    assert "hidden_hostcall_buffer" in kernel.asm["amdgcn"]


@triton.jit
def add_one(x, start, n, BLOCK: tl.constexpr):
    i = start + tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i, i < n) + 1, i < n)


def test_one_kernel_serves_a_small_tensor_and_one_over_4_gib_with_buffer_instructions(amd):
    small, large = np.zeros(2**13, np.int8), np.zeros(2**32 + 2**20, np.int8)
    kernel = add_one[(1,)](small, 2**12, 2**33, BLOCK=4096)
    assert add_one[(1,)](large, 2**12, 2**33, BLOCK=4096) is kernel
    kernel = add_one[(3,)](large, 2**32 - 5000, 2**32 + 5001, BLOCK=4096)
    assert "buffer.load" in kernel.asm["llir"] and "buffer.store" in kernel.asm["llir"]
    np.testing.assert_array_equal(large[: 2**13], small)
    np.testing.assert_array_equal(np.flatnonzero(large[2**32 - 6000 :]), 1000 + np.arange(10001))


@triton.jit
def wrapped_matmul(a, b, c, m, k, HINT: tl.constexpr):
    """Rows past the end start over, so the tile of pointers is not affine."""
    rows, inner = (tl.program_id(0) * 32 + tl.arange(0, 32)) % m, tl.arange(0, 32)
    a, b = a + rows[:, None] * k + inner, b + inner[:, None] * 32 + inner
    total = tl.zeros((32, 32), tl.float32)
    if HINT:
        for _ in range(0, k, 32):  # @hint: no_prefetch
            total, a, b = tl.dot(tl.load(a), tl.load(b), total), a + 32, b + 32 * 32
    else:
        for _ in range(0, k, 32):
            total, a, b = tl.dot(tl.load(a), tl.load(b), total), a + 32, b + 32 * 32
    tl.store(c + rows[:, None] * 32 + inner, total)


def test_wrapped_rows_use_buffer_loads_with_and_without_prefetching(mi300):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-4, 5, shape).astype(np.float16) for shape in ((45, 96), (96, 32)))
    loads = []
    for hint in (False, True):
        c = np.zeros((45, 32), np.float32)
        loads.append(wrapped_matmul[(2,)](a, b, c, 45, 96, hint).asm["amdgcn"].count("buffer_load"))
        np.testing.assert_array_equal(c, a.astype(np.float32) @ b)
    assert loads == [4, 2]


def test_code_object_is_the_same_by_way_of_the_assembly(amd, tmp_path):
    halves = np.zeros(16, np.float16)
    kernel = wrapped_matmul.warmup(halves, halves, np.zeros(16, np.float32), 45, 96, False, grid=(1,))
    both = prong.activation.current_host().compile(
        kernel.asm["ttir"], amd.target, {"bound_grid": True}, ["amdgcn", "hsaco"]
    )
    flags = "--notes", "--hex-dump=.text", "--hex-dump=.rodata"
    assert read_elf(both.sections["hsaco"], tmp_path, *flags) == read_elf(kernel.asm["hsaco"], tmp_path, *flags)


HIP_CHECKS = """
#include "plugins/amd/runtime/Hip.h"
#include <hip/hip_runtime_api.h>
using namespace prong::amd;

template <typename T> constexpr size_t size() {
  if constexpr (requires { sizeof(T); }) return sizeof(T); else return 0;
}
template <typename Ours, typename Theirs> constexpr bool alike() {
  using namespace std;
  if constexpr (is_pointer_v<Ours> && is_pointer_v<Theirs>)
    return size<remove_pointer_t<Ours>>() == size<remove_pointer_t<Theirs>>();
  return is_same_v<Ours, Theirs> || (is_enum_v<Ours> && is_enum_v<Theirs> && sizeof(Ours) == sizeof(Theirs));
}
template <typename... Ours, typename... Theirs>
constexpr bool matches(Hip::Entry<Ours...> Hip::*, hipError_t (*)(Theirs...)) { return (alike<Ours, Theirs>() && ...); }
"""
HIP_PREFIXES = {
    "Status": "hipError",
    "DeviceAttribute": "hipDeviceAttribute",
    "StreamCaptureMode": "hipStreamCaptureMode",
    "FunctionAttribute": "HIP_FUNC_ATTRIBUTE",
    "PointerAttribute": "HIP_POINTER_ATTRIBUTE",
}


@pytest.mark.slow
def test_runtime_spells_hip_as_its_headers_do():
    """Triton's wheel has the headers."""
    runtime = ROOT / "plugins/amd/runtime"
    calls = re.findall(r'(\w+)\{\s*this, "(hip\w+)"\}', (runtime / "Hip.h").read_text())
    claims = [f"matches(&Hip::{ours}, {theirs})" for ours, theirs in calls]
    declarations = (runtime / "HipApi.h").read_text() + (ROOT / "sdk/include/prong/sdk/CudaLike.h").read_text()
    for kind, body in re.findall(r"enum class (\w+) : int \{(.*?)\}", declarations, re.DOTALL):
        for name in re.findall(r"(\w+) =", body):
            prefix = "hip" if name == "Success" else HIP_PREFIXES[kind]
            theirs = re.sub("([A-Z])", r"_\1", name).upper() if prefix.isupper() else name
            claims.append(f"int(hip::{kind}::{name}) == {prefix}{theirs}")
    for field in ("name", "totalGlobalMem", "gcnArchName"):
        claims.append(f"offsetof(hip::DeviceProperties, {field}) == offsetof(hipDeviceProp_tR0600, {field})")
    assert len(calls) > 20 and len(claims) > 50

    folders = [
        ROOT,
        ROOT / "core/abi/include",
        ROOT / "sdk/include",
        Path(triton.__file__).parent / "backends/amd/include",
    ]
    command = ["c++", "-std=c++20", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__"]
    source = HIP_CHECKS + "".join(f"static_assert({claim});\n" for claim in claims)
    subprocess.run([*command, *(f"-I{path}" for path in folders), "-xc++", "-"], input=source, text=True, check=True)


def test_long_unaligned_row_is_not_spilled(mi300):
    @triton.jit
    def kernel(x, n):
        i = tl.arange(0, 65536)
        row = tl.load(x + i, i < n).to(tl.float32)
        tl.store(x + i, row - tl.max(row), i < n)

    x = (np.arange(-1, 50257) % 1000).astype(np.float16)[1:]
    assembly = kernel[(1,)](x, x.size - 2, num_warps=16).asm["amdgcn"]
    np.testing.assert_array_equal(x, np.arange(50257) % 1000 - 999 * (np.arange(50257) < x.size - 2))
    assert re.findall(r"(?:spill_count|private_segment_fixed_size): +(\d+)", assembly) == ["0"] * 3
