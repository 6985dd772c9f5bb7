"""`prong check` passes the bundled plugins, and each of its rules catches a plugin that breaks it."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
EXTENSIONS = 'ops = ["toy.negate"]\nhints = ["toy_hint"]\npasses = ["toy.pass"]'
BACKEND = 'targets = ["toy"]\nruns = ["toy-code"]'
# This form of the command brings the maths libraries of Triton's wheel.
WITH_TOOLS = [sys.executable, "-c", "from prong.command import main; main()"]


@pytest.fixture
def check(run, tmp_path):
    """Gives the names of the tests that passed, and the messages of those that failed and were unsupported."""

    def check(*arguments, status=0, command=("prong",)):
        run(*command, "check", *arguments, "--junit", tmp_path / "report.xml", status=status)
        cases = list(ElementTree.parse(tmp_path / "report.xml").iter("testcase"))
        failed, unsupported = (
            {case.get("name"): outcome.get("message") for case in cases for outcome in case.iter(tag)}
            for tag in ("failure", "skipped")
        )
        return [case.get("name") for case in cases if not len(case)], failed, unsupported

    return check


@pytest.fixture
def toy(run, tmp_path):
    def toy(entry, fault=0):
        flags = ["-DBACKEND"] * (entry == BACKEND)
        if fault == 3:
            folder = run("prong", "config", "--lib-dir").strip()
            flags += ["-Wl,--no-as-needed", f"-Wl,-rpath,{folder}", f"-L{folder}", "-lprong"]
        source = [f"-I{ROOT}/core/abi/include", f"-DBREAK={fault}", ROOT / "tests/plugins/Toy.c"]
        run("cc", "-shared", "-fPIC", *source, *flags, "-o", tmp_path / "libtoy.so")
        (tmp_path / "toy.toml").write_text(f'[plugins.toy]\nlibrary = "libtoy.so"\n{entry}\n')
        return tmp_path / "toy.toml"

    return toy


@pytest.fixture
def bundled(run):
    return Path(run("prong", "config", "--lib-dir").strip(), "prong")


def test_a_sound_plugin_keeps_every_rule_that_the_docs_list(check, toy):
    passed = check(toy(EXTENSIONS))[0] + check(toy(BACKEND), "--only", "rules")[0]
    listed = re.findall(r"^\| (\d+) \|", (ROOT / "docs/check.md").read_text(), re.MULTILINE)
    assert {name.split(":")[0] for name in passed} == {f"rule {number}" for number in listed}
    assert list(map(int, listed)) == list(BREAKS)


BREAKS = {
    1: (EXTENSIONS, "undefined symbol: prong_plugin_entry"),
    2: (EXTENSIONS, "it exports 'helper'"),
    3: (EXTENSIONS, "it needs libprong.so"),
    4: (EXTENSIONS, "offered versions 1 to 2, it refused"),
    5: (EXTENSIONS, "offered versions 0 to 0, it accepted"),
    6: (EXTENSIONS, "a prong_pass has the size 52"),
    7: (EXTENSIONS, "when the host's structs have grown"),
    8: (EXTENSIONS, "it gave a table for 'prong.pass/1000'"),
    9: (EXTENSIONS, "offers 'toy.unlisted', which is not in the entry's 'ops'"),
    10: (EXTENSIONS, "create failed: there is an instance already"),
    11: (EXTENSIONS, "without a message"),
    12: (BACKEND, "describe succeeded after 2 calls of receive"),
    13: (EXTENSIONS, "when several threads call it at once"),
    14: (BACKEND, "it lists the type 'float'"),
    15: (BACKEND, "gave different artifacts"),
    16: (BACKEND, "is not aligned to 64"),
    17: (BACKEND, "this is not the thread"),
    18: (EXTENSIONS, r"on f32: .* left its result's slot, operands\[0\], empty"),
    19: (EXTENSIONS, r"in [\w.]+: %\d+\[0\] is \S+, and should be"),
    20: (EXTENSIONS, r"in [\w.]+: %\d+\[0\] is \S+, and should be"),
}


@pytest.mark.parametrize("rule", BREAKS)
def test_each_rule_has_a_plugin_that_breaks_it(check, toy, rule):
    entry, message = BREAKS[rule]
    ((name, found),) = check(toy(entry, rule), "--only", f"rule {rule}", status=1)[1].items()
    assert name.startswith(f"rule {rule}:") and re.search(message, found)


@pytest.mark.parametrize(
    "fault, message",
    [
        (101, r"\[255\] is 96, and should be "),
        (102, "it wrote past the end of"),
        (103, "the plugin crashed: Aborted"),
        (104, "the plugin ended the process with status 0"),
        (105, "the plugin did not answer in 1 s"),
        (106, "the device is gone"),
    ],
)
def test_the_suite_goes_on_after_a_kernel_that_goes_wrong(check, toy, fault, message):
    timeout = 1 if "answer" in message else 60
    only = ["--only", "copy.i32", "--only", "copy.f64"]
    _, failed, unsupported = check(toy(BACKEND, fault), *only, "--timeout", timeout, status=1)
    assert re.search(message, failed["copy.i32"])
    assert "'f64', which this target does not support" in unsupported["copy.f64"]


def test_mistakes_in_the_call_are_named(run, toy, tmp_path):
    file = toy(BACKEND)
    assert "no such registry file" in run("prong", "check", tmp_path / "none.toml", status=1)
    assert "no plugin here compiles for 'cpu'" in run("prong", "check", file, "-t", "cpu", status=1)
    assert "matches no rule or kernel" in run("prong", "check", file, "--only", "nothing", status=1)
    for text, message in [
        ("[plugins", "not valid TOML"),
        ("format = 1", "names no plugin's library"),
        ('[plugins.toy]\nlibrary = "gone.so"', "gone.so' does not exist"),
        ('[plugins.toy]\nlibrary = "libtoy.so"\ntargets = ["cpu"]', "plugin 'cpu' in .* also claims 'cpu'"),
    ]:
        file.write_text(text)
        assert re.search(message, run("prong", "check", file, status=1))


def test_the_suite_has_every_op(run, check, toy, tmp_path):
    check(toy(BACKEND), "--keep", tmp_path / "kernels")
    used = {op for file in tmp_path.glob("kernels/*") for op in re.findall(r'"prong\.([\w.]+)"', file.read_text())}
    ops = set(re.findall(r"^[\w.]+", (ROOT / "tests/frozen/v1/vocabulary.txt").read_text(), re.MULTILINE))
    assert ops - used == {"custom", "elementwise_inline_asm", "strided", "bounded"}


@pytest.mark.parametrize("plugin, target", [("custom_ops", "cpu"), ("hints", "cuda:sm_90a"), ("cpu", "cpu")])
def test_bundled_plugins_pass_everything(check, bundled, plugin, target):
    passed, _, unsupported = check(bundled / f"{plugin}.toml", "-t", target, command=WITH_TOOLS)
    assert len(passed) > 13 and not unsupported


@pytest.mark.parametrize("plugin, target", [("nvidia", "cuda:sm_90a"), ("amd", "hip:gfx942")])
def test_gpu_backends_pass_in_the_simulator(check, bundled, plugin, target):
    passed, _, unsupported = check(bundled / f"{plugin}.toml", "-t", target, "--simulate", command=WITH_TOOLS)
    assert len(passed) > 800
    assert {name.split(":")[0] for name in unsupported} <= {"rule 16", "odd-size"}


@pytest.mark.skipif(Path("/dev/kfd").exists(), reason="there may be an AMD GPU")
def test_a_backend_without_its_device_does_not_pass_unchecked(run, bundled):
    assert "no kernel was checked" in run("prong", "check", bundled / "amd.toml", "--only", "dots", status=1)


def test_the_simulator_keeps_the_rules(check, bundled):
    passed, _, unsupported = check(bundled / "sim.toml", "-t", "cuda:sm_80", "--only", "rules")
    assert len(passed) == 15 and not unsupported
