"""What a vendor does first: the tutorial, the templates, and the snippets of the docs, against a moved installation."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def code_blocks(page):
    """Each is its language, the name of its file if it has one, and its text."""
    return re.findall(r"^```(\w+) ?(.*)\n((?s:.*?))^```$", (DOCS / page).read_text(), re.MULTILINE)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def test_the_tutorial(run, tmp_path, monkeypatch):
    """Its plugins are built with GCC and GNU ld, and Prong with clang."""
    environment = {"CC": "gcc", "CXX": "g++", "LDFLAGS": "", "CXXFLAGS": ""}
    # pip must work offline, and leave this Python alone. It reads the 0 as "no build isolation".
    environment |= {"PIP_TARGET": tmp_path / "packages", "PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_INDEX": "1"}
    for variable, value in environment.items():
        monkeypatch.setenv(variable, str(value))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "packages"), prepend=os.pathsep)
    monkeypatch.setenv("PATH", f"{os.environ['PATH'].split(os.pathsep)[0]}:{Path(sys.executable).parent}", prepend=":")

    steps = [f"cat > {file} <<'END'\n{text}END" if file else text for _, file, text in code_blocks("tutorial.md")]
    output = run("bash", "-ex", "-c", "\n".join(steps).replace(" && ", "\n"))
    assert "The op gives the right answer" in output and "The kernel gives the right answer on npu:v1" in output
    assert "<skipped" not in Path("npu/check.xml").read_text()
    assert "trial.entry" in output


def test_the_readme(run, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    _, (*_, kernel), (*_, plugin) = code_blocks("../README.md")
    Path("double.py").write_text(kernel)
    assert run(sys.executable, "double.py") == "[0. 2. 4. 6.]\n"
    assert "The op gives the right answer" in run("bash", "-e", "-c", plugin.replace(" && ", "\n"))


@pytest.mark.parametrize("kind", ["hint", "pass"])
def test_a_template_works_as_it_is(run, monkeypatch, kind):
    monkeypatch.delenv("CMAKE_PREFIX_PATH")
    monkeypatch.setenv("CXX", "false")
    run("prong", "new", kind, "a folder/My-Plugin/")
    monkeypatch.chdir("a folder/My-Plugin")
    run("cmake", "-B", "build")
    run("cmake", "--build", "build")
    assert re.search(r"total +14 +0 +0", run("prong", "check", "build/lib/prong/my_plugin.toml"))
    monkeypatch.setenv("PRONG_REGISTRY", "build/lib/prong")
    run(sys.executable, "example.py")


def test_new_overwrites_nothing(run):
    Path("taken").mkdir()
    Path("taken/Plugin.c").write_text("mine")
    assert "is not an empty folder" in run("prong", "new", "op", "taken", status=1)
    assert Path("taken/Plugin.c").read_text() == "mine"
    assert "belongs to a bundled plugin" in run("prong", "new", "backend", "cuda", status=1)
    assert "choose another with --name" in run("prong", "new", "op", "3d", status=1)
    assert "is a keyword of Python" in run("prong", "new", "op", "class", status=1)
    run("prong", "new", "widget", "acme", status=2)
    assert os.listdir() == ["taken"]


def test_the_snippets_of_the_docs_make_one_plugin(run):
    """It also shows how prong_add_plugin writes the registry file."""
    source = "".join(
        text
        for page in ["custom-ops.md", "hints.md", "passes.md"]
        for language, _, text in code_blocks(page)
        if language == "cpp"
    )
    parts = re.findall(r'PRONG_PLUGIN\("1.0", (\w+)\)', source)
    Path("Plugin.cpp").write_text(re.sub("PRONG_PLUGIN.*", "", source) + f'PRONG_PLUGIN("1.0", {", ".join(parts)})\n')
    Path("settings.toml").write_text("priority = 2\r\n", encoding="utf-8-sig")
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(docs CXX)\nfind_package(Prong REQUIRED)\n"
        "prong_add_plugin(docs SOURCES Plugin.cpp HINTS_FOR cpu hip PYTHON docs:Adapter SETTINGS settings.toml)\n"
    )
    run("cmake", "-B", "build")
    run("cmake", "--build", "build")
    run("cmake", "--install", "build", "--prefix", "installed")
    assert Path("installed/lib/prong/docs.toml").read_text().splitlines()[2:] == [
        "[plugins.docs]",
        'library = "libprong_docs.so"',
        'ops = ["square"]',
        'hints = ["cpu.keep", "hip.keep"]',
        'passes = ["drop-prints"]',
        'python = "docs:Adapter"',
        "priority = 2",
    ]
    run("prong", "check", "installed/lib/prong")


def test_an_installation_may_be_moved(run, monkeypatch):
    prefix = Path(run("prong", "config", "--lib-dir").strip()).parent
    moved = Path("moved").absolute()
    shutil.copytree(prefix, moved, ignore=shutil.ignore_patterns("kit", "libprong_*"))
    texts = [*moved.glob("lib/cmake/Prong/*"), *moved.glob("lib/pkgconfig/*"), *moved.glob("lib/prong/*")]
    assert not [file for file in texts if str(DOCS.parent) in file.read_text() or str(prefix) in file.read_text()]
    assert run(moved / "bin/prong", "config", "--include-dir") == f"{moved}/include\n"

    monkeypatch.setenv("PKG_CONFIG_PATH", run(moved / "bin/prong", "config", "--pkgconfig-dir").strip())
    flags = run("pkg-config", "--cflags", "--libs", "prong").split()
    assert str(prefix) not in "".join(flags)
    Path("main.c").write_text("#include <prong/prong.h>\n#include <stdio.h>\nint main() { puts(prong_version()); }")
    run("cc", "main.c", *flags, f"-Wl,-rpath,{moved}/lib", "-o", "main")
    assert run("./main") == run("pkg-config", "--modversion", "prong")
