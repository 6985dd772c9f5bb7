"""Names, paths and option values stay text in PTX, file names, commands, JSON and XML."""

import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import triton
from processes import python

from prong.installation import option_defaults

# Quotes and escapes of each kind, the ends of a PTX statement and comment, commands, formats and a path.
AWKWARD = "a\"; }\n.entry b() */ $(touch c) `touch d` '\\ %s%n ${0} $0 {0} <&é>/../e\\"
KERNEL = """
tt.func public @"NAME"(%out: !tt.ptr<i32> loc("NAME"), %n: i32) {
  tt.print "NAME" {hex = false, isSigned = array<i32: 1>} : %n : i32 loc("NAME":1:1)
  tt.store %out, %n : !tt.ptr<i32> loc("NAME"("NAME":2:1))
  tt.return
} loc("NAME":1:1)
"""


def command(*words, check=True, **environment):
    return python("-c", "import prong.command; prong.command.main()", *words, check=check, **environment)


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / (AWKWARD.replace("/", "") + ".ttir")
    file.write_text(KERNEL.replace("NAME", "".join(f"\\{byte:02X}" for byte in AWKWARD.encode())))
    return file


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cpu", "cuda:sm_90a", "hip:gfx942"])
def test_names_in_a_kernel(source, name):
    command("compile", source, "--target", name)
    simulate = ["--simulate"] * (name != "cpu")
    result = command("run", source.with_suffix(".prong"), *simulate, "zeros:1", "7", "-o", "0=out.npy")
    assert np.load("out.npy") == [7] and AWKWARD in result.stdout
    assert {file.name for file in source.parent.iterdir()} == {source.name, source.stem + ".prong", "out.npy"}


def test_python_kernel_with_an_accent_in_an_awkward_folder(target, tmp_path):
    file = tmp_path / AWKWARD.replace("/", "") / "module.py"
    file.parent.mkdir()
    file.write_text("@triton.jit\ndef kernel(maß):\n    triton.language.store(maß, 7)\n")
    names = {"triton": triton, "__name__": "module"}
    exec(compile(file.read_text(), file, "exec"), names)
    out = np.zeros(1, np.int32)
    names["kernel"][(1,)](out)
    assert out == [7]


@pytest.mark.slow
def test_paths_and_options_in_a_registry(source, tmp_path):
    ptxas = tmp_path / AWKWARD.replace("/", "")
    ptxas.symlink_to(option_defaults()["ptxas"])
    registry = tmp_path / "mine.toml"
    quoted = json.dumps(AWKWARD)
    registry.write_text(
        f"plugins.nvidia.options.ptxas = {json.dumps(ptxas.name)}\nplugins.{quoted}.options.a = {quoted}"
    )
    command("compile", source, "--target", "cuda:sm_80", "-o", "out", PRONG_REGISTRY=registry)
    assert {file.name for file in tmp_path.iterdir()} == {source.name, ptxas.name, "mine.toml", "out"}
    plugins = json.loads(command("plugins", "--json", PRONG_REGISTRY=registry).stdout)["plugins"]
    assert [plugin["options"] for plugin in plugins if plugin["name"] == AWKWARD] == [{"a": AWKWARD}]


def test_names_in_a_report(tmp_path):
    library, registry, report = tmp_path / (AWKWARD.replace("/", "") + "\x01"), tmp_path / "a.toml", tmp_path / "a.xml"
    library.write_text("no library")
    registry.write_text(f"plugins.{json.dumps(AWKWARD)}.library = {json.dumps(library.name)}")
    assert command("check", registry, "--junit", report, check=False).returncode == 1
    (suite,) = ElementTree.parse(report).iter("testsuite")
    assert suite.get("name") == f"{AWKWARD} rules"
    assert "<&é>" in next(suite.iter("failure")).get("message")


def test_assembler_is_never_taken_from_the_working_directory(source, tmp_path):
    import prong._native as native

    (tmp_path / "ptxas").symlink_to(option_defaults()["ptxas"])
    words = [Path(native.__file__).parent / native.PREFIX / "bin" / "prong", "compile", source, "-t", "cuda:sm_80"]
    assert (
        "none on PATH" in subprocess.run(words, env=os.environ | {"PATH": ".::"}, capture_output=True, text=True).stderr
    )
    subprocess.run(words, env=os.environ | {"PATH": tmp_path}, check=True)
