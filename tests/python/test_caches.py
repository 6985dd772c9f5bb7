"""Triton's cache and Prong's own when they are damaged, cannot be written, or are shared."""

import resource
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import triton
from kernels import add
from processes import python

import prong
from prong.installation import option_defaults

X = np.arange(100, dtype=np.float32)
SCRIPT = """
import numpy as np, prong, triton, kernels
triton.knobs.compilation.listener = lambda cache_hit, **rest: print(cache_hit, end=" ")
prong.activate("cpu")
for block in (16, 32, 64):
    x = np.arange(block, dtype=np.float32)
    kernels.add[(1,)](x, x, x, block, BLOCK=block)
    assert (x == 2 * np.arange(block)).all()
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache" / "triton"))
    monkeypatch.setenv("PRONG_CACHE", str(tmp_path / "cache" / "prong"))
    yield tmp_path / "cache"
    prong.deactivate()


@pytest.fixture
def run(folder, monkeypatch):
    """Launches a kernel with nothing cached in memory, checks it, and tells whether Triton's cache had it."""
    hits = []
    monkeypatch.setattr(triton.knobs.compilation, "listener", lambda cache_hit, **rest: hits.append(cache_hit))

    def launch(function=add):
        prong.activate("cpu")
        out = np.zeros_like(X)
        kernel = function[(2,)](X, X, out, 100)
        assert (out == 2 * X).all() and kernel.metadata.num_warps == 4 and "tt.store" in kernel.asm["ttir"]
        return hits.pop()

    return launch


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize("damage", [flip_a_bit, lambda file: file.write_bytes(b""), lambda file: file.unlink()])
def test_damaged_entry_is_replaced(folder, run, damage):
    assert not run()
    for pattern in ("add.prong", "add.ttir", "add.json", "__grp__add.json"):
        for file in (*folder.glob(f"triton/*/{pattern}"), *folder.glob("prong/*.prong")):
            damage(file)
        assert [run(), run()] == [False, True]


def test_damaged_tuning_result_is_replaced(folder, run):
    configs = [triton.Config({"BLOCK": block}) for block in (64, 128)]
    timings = []
    tuned = triton.autotune(configs, [], cache_results=True, do_bench=lambda *a, **k: timings.append(1) or [1] * 3)(add)
    run(tuned), run(tuned)
    assert len(timings) == 2
    next(folder.glob("triton/*/add.autotune.json")).write_text("{")
    run(tuned), run(tuned)
    assert len(timings) == 4


def test_folder_that_cannot_be_made(folder, run, caplog):
    folder.write_text("a file")
    assert [run(), run()] == [False, False]
    assert caplog.messages == ["Prong goes on without Triton's cache: Not a directory"]


def test_full_disk(folder, run):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (512, limits[1]))
    try:
        assert not run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [run(), run()] == [False, True]


def test_key_follows_the_assemblers_content_and_not_its_date(folder, tmp_path, monkeypatch):
    def fingerprint():
        return prong.session.Session("cuda:sm_90a", False).description.fingerprint

    real, ptxas = option_defaults()["ptxas"], tmp_path / "ptxas"
    monkeypatch.setenv("TRITON_PTXAS_PATH", str(ptxas))
    shutil.copy2(real, ptxas)
    first = fingerprint()
    ptxas.touch()
    assert fingerprint() == first
    shutil.copy2(shutil.which("true"), ptxas)
    assert fingerprint() != first


@pytest.mark.slow
def test_processes_fill_one_cache_at_once(folder):
    with ThreadPoolExecutor() as threads:
        list(threads.map(python, ["-c"] * 3, [SCRIPT] * 3))
    assert len(list(folder.glob("prong/*.prong"))) == 3
    assert python("-c", SCRIPT).stdout == "True " * 3


@pytest.fixture
def redis_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        assert any("Ready to accept connections" in line for line in server.stdout)
        yield port
        server.kill()


@pytest.mark.slow
def test_machines_share_kernels_through_redis(tmp_path, redis_port):
    import redis

    def on_machine(name):
        """Each has its own disk, with its own copy of the package's Python."""
        package = shutil.copytree(prong.__path__[0], tmp_path / name / "python" / "prong", copy_function=shutil.copy)
        for native in package.glob("_native*.so"):
            native.unlink()
            native.symlink_to(prong._native.__file__)
        (package / prong._native.PREFIX / "lib").symlink_to(Path(prong.__path__[0], prong._native.PREFIX, "lib"))
        return python(
            "-c",
            f"import sys; sys.path.insert(0, {str(package.parent)!r}){SCRIPT}",
            TRITON_CACHE_DIR=tmp_path / name / "cache",
            TRITON_CACHE_MANAGER="triton.runtime.cache:RemoteCacheManager",
            TRITON_REMOTE_CACHE_BACKEND="triton.runtime.cache:RedisRemoteCacheBackend",
            TRITON_REDIS_HOST="127.0.0.1",
            TRITON_REDIS_PORT=redis_port,
        ).stdout.split()

    assert on_machine("first") == ["False"] * 3
    server = redis.Redis("127.0.0.1", redis_port)
    server.append(server.keys("*add.prong")[0], "damage")
    assert sorted(on_machine("second")) == ["False", "True", "True"]
    assert server.get(server.keys("*add.prong")[0]).startswith(b"\x89PRONG")
