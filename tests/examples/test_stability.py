"""Today's Prong against the frozen copy of version 1: its headers, its vocabulary, and its files."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
FROZEN = ROOT / "tests/frozen/v1"


def outline(node):
    """What a declaration means to a compiler, without where it stands or what its parameters are called."""
    spelling = re.sub(r"\(unnamed .*?\)", "", node.get("type", {}).get("qualType", ""))
    inner = [outline(child) for child in node.get("inner", []) if child["kind"] not in ("ParmVarDecl", "FullComment")]
    return [node["kind"], node.get("name"), spelling, node.get("value"), inner]


def declarations(run, include):
    """Each struct's members, and each function's, type's, constant's and macro's one definition."""
    command = ["clang-22", "-std=c99", f"-I{include}", "-xc", "-"]
    source = "".join(f'#include "{header}"\n' for header in sorted(include.glob("prong/abi/*.h")))
    source += '#include "prong/prong.h"\n'
    found = {}
    for node in json.loads(run(*command, "-fsyntax-only", "-Xclang", "-ast-dump=json", input=source))["inner"]:
        if node["kind"] == "EnumDecl":
            found |= {case["name"]: outline(case)[-1] for case in node["inner"]}
        elif node["kind"] == "RecordDecl" and "inner" in node:
            found[f"struct {node.get('name')}"] = outline(node)[-1]
        elif node["kind"] != "RecordDecl":
            found[node.get("name")] = outline(node)[2]
    found |= dict(re.findall(r"#define (\w+)(.*)", run(*command, "-E", "-dM", input=source)))
    return {name: meaning for name, meaning in found.items() if re.match("(struct )?prong_", name or "", re.I)}


def breaks(old, new):
    def is_kept(name):
        may_grow = name.startswith("struct ") and old[name][0][1] == "size"
        return name in new and (new[name][: len(old[name])] if may_grow else new[name]) == old[name]

    return [name for name in old if not is_kept(name)]


def test_the_abi_has_only_grown(run):
    installed = Path(run("prong", "config", "--include-dir").strip())
    assert breaks(declarations(run, FROZEN / "include"), declarations(run, installed)) == []


@pytest.mark.parametrize(
    "header, old, new, broken",
    [
        ("abi/error.h", "uint32_t line;\n  uint32_t column;", "uint32_t column, line;", ["struct prong_error_info"]),
        ("abi/error.h", "PRONG_ERROR_KERNEL_FAULT = 6", "PRONG_ERROR_KERNEL_FAULT = 7", ["PRONG_ERROR_KERNEL_FAULT"]),
        ("abi/runtime.h", "double *seconds", "float *seconds", ["struct prong_runtime"]),
        ("abi/launch.h", "\n} prong_argument;", "\nuint32_t more; } prong_argument;", ["struct prong_argument"]),
        ("abi/pass.h", '"prong.pass/1"', '"prong.pass/2"', ["PRONG_PASS_ID"]),
        ("prong.h", "prong_version(void)", "prong_version(int)", ["prong_version"]),
        ("prong.h", "\n} prong_host_config;", "\nint more; } prong_host_config;", []),
    ],
)
def test_the_comparison_sees_a_change(run, tmp_path, header, old, new, broken):
    changed = shutil.copytree(FROZEN / "include", tmp_path / "include")
    file = changed / "prong" / header
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    assert breaks(declarations(run, FROZEN / "include"), declarations(run, changed)) == broken


def vocabulary(run):
    """A line for each op, and one for each of its attributes, with its cases."""
    for op in json.loads(run("prong-print-spellings")):
        yield op["name"] + ("?" if op["optional"] else "")
        for attribute in op["attributes"]:
            yield " ".join([op["name"], attribute["name"], *attribute["cases"]])


def test_the_ir_has_gained_only_optional_ops_and_attributes(run):
    old, new = set((FROZEN / "vocabulary.txt").read_text().splitlines()), set(vocabulary(run))
    assert old - new == set()
    assert {line for line in new - old if " " not in line and not line.endswith("?")} == set()


@pytest.fixture
def frozen_plugins(run, tmp_path, monkeypatch):
    for source, flags in [("Acme", []), ("Toy", ["-DBACKEND"])]:
        library = tmp_path / f"lib{source.lower()}.so"
        run("cc", "-shared", "-fPIC", f"-I{FROZEN}/include", *flags, ROOT / f"tests/plugins/{source}.c", "-o", library)
    monkeypatch.setenv("PRONG_REGISTRY", shutil.copy(FROZEN / "registry.toml", tmp_path))
    monkeypatch.chdir(tmp_path)


def test_frozen_ir_runs_with_plugins_that_are_built_on_the_frozen_headers(run, frozen_plugins):
    x = np.random.default_rng(0).integers(-4, 5, (3, 16, 16)).astype(np.float32)
    np.save("x.npy", x)
    outputs = ["-o", "1=y.npy", "-o", "2=count.npy"]
    run("prong", "run", FROZEN / "kernel.mlir", "-t", "cpu", "-g", 2, "x.npy", "zeros:16", "zeros:1", 3, *outputs)
    scaled = sum(tile @ tile.T for tile in x).cumsum(1).max(1) * 3 + 0.5
    # The kernel subtracts, and the registry's pass makes that an addition.
    np.testing.assert_array_equal(np.load("y.npy"), np.where(np.arange(16) < 13, scaled + np.arange(16), 0))
    assert np.load("count.npy") == [2]


def test_a_frozen_artifact_runs(run, frozen_plugins):
    x = np.arange(256, dtype=np.float32)
    np.save("x.npy", x)
    run("prong", "run", FROZEN / "copy.prong", "x.npy", "zeros:256", "-o", "1=y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), x)


@pytest.mark.parametrize(
    "file, how",
    [
        ("triton-3.6.ttir", ["-t", "cpu"]),
        ("triton-3.9.ttir", ["-t", "cpu"]),
        ("familiar.ttir", ["-t", "cpu"]),
        ("cpu.prong", []),
        ("sm_90a.prong", ["--simulate"]),
    ],
)
def test_a_frozen_matrix_product_runs(run, tmp_path, monkeypatch, file, how):
    """On the CPU it calls the runtime's locks and the C library, and on the GPU it takes tensor maps."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(-4, 5, shape) for shape in [(64, 128), (128, 64), (64, 64)])
    for name, array in {"a": a.astype(np.float16), "b": b.astype(np.float16), "c": c.astype(np.float32)}.items():
        np.save(name, array)
    call = ["prong", "run", FROZEN / file, *how, "-g", 3, "a.npy", "b.npy", "c.npy"]
    run(*call, 128, "-o", "2=out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), c + 3 * a @ b)
    if "--simulate" not in how:
        assert "frozen.py:7: error: assertion failed in product: K is too large" in run(*call, 512, status=1)


def test_the_command_of_a_frozen_reproducer_runs(run, frozen_plugins, tmp_path):
    options = ["-O", "enable_fp_fusion=true", "-O", "line_info=false", "-O", "num_stages=3", "-O", "num_warps=4"]
    source = [FROZEN / "triton-3.6.ttir", "--target", "cpu:x86-64-v3,bmi=off", "-o", tmp_path / "output"]
    run("prong", "--option-default", "bias=0.5", "compile", *source, *options, "--emit", "asm")
    assert "product.entry:" in (tmp_path / "output").read_text()


def test_a_project_that_asks_for_the_first_release_finds_this_one(run, tmp_path):
    project = "cmake_minimum_required(VERSION 3.25)\nproject(old NONE)\nfind_package(Prong 0.1 REQUIRED)\n"
    (tmp_path / "CMakeLists.txt").write_text(project + 'message("found ${Prong_VERSION}")\n')
    assert f"found {run('prong', '--version')}" in run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
