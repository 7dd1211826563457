"""What a call does to its process, and the command that the package installs."""

import doctest
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from oracle import COMMAND, EXAMPLES, ROOT, command

import fewest

# A second thread can send the signal only once the call has let go of the GIL, and the call cannot end without it.
INTERRUPTED = """
import os, signal, sys, threading, time, fewest
signal.signal(signal.SIGINT, signal.default_int_handler)
generate, cover, main = fewest.generate, fewest.cover, threading.get_ident()

def interrupt():
    while sys._current_frames()[main].f_code.co_name != "generate":
        time.sleep(0.01)
    time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGINT)

threading.Thread(target=interrupt).start()
try:
    generate({f"p{n}": range(6) for n in range(9)}, time="1h")
except KeyboardInterrupt:
    print(len(generate({"a": [1, 2], "b": [1, 2]})))
"""


def python(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True, timeout=600)


def test_a_long_call_lets_other_threads_run_and_answers_ctrl_c():
    assert python(INTERRUPTED) == "4\n"


def test_a_first_call_imports_next_to_nothing():
    program = (
        "import sys; old = set(sys.modules); import fewest; fewest.generate({'a': [1]}); print(*set(sys.modules) - old)"
    )
    assert {own.split(".")[0] for own in python(program).split()} <= {"fewest", "__future__", "operator", "_operator"}


@pytest.mark.skipif(sys.version_info < (3, 10), reason="`int | None` cannot be evaluated")
@pytest.mark.parametrize("name", fewest.__all__)
def test_every_annotation_resolves_in_a_fresh_process(name):
    program = f"""
import fewest, inspect, typing
own = fewest.{name}
hints = typing.get_type_hints(own.__init__ if inspect.isclass(own) else own)
print(set(inspect.signature(own).parameters) <= set(hints))
"""
    assert python(program) == "True\n"


def test_every_public_name_exists():
    assert all(getattr(fewest, name).__doc__ for name in fewest.__all__)
    assert command("--version").stdout == f"fewest {fewest.__version__}\n"


@pytest.mark.parametrize(
    "page", ["README.md", "docs/reference/python.md", "python/README.md", "python/fewest/__init__.py"]
)
def test_the_examples_of_the_docs_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.testfile(str(ROOT / page), module_relative=False, optionflags=flags)
    assert attempted and not failed


def test_the_command_has_the_binarys_output_and_exit_codes(tmp_path):
    model = EXAMPLES / "browsers.pict"
    assert len(command("gen", model).stdout.splitlines()) == 1 + len(fewest.generate(model))
    assert subprocess.check_output([sys.executable, "-m", "fewest", "pict", model], text=True).startswith("OS\t")
    (tmp_path / "few.tsv").write_text("OS\nLinux\n")
    codes = [command(*words).returncode for words in [["cover", model, tmp_path / "few.tsv"], ["gen"], ["gen", "none"]]]
    assert codes == [1, 2, 2]


def test_a_link_named_pict_stands_in_for_pict(tmp_path):
    (tmp_path / "pict.exe").symlink_to(COMMAND)
    assert subprocess.check_output([tmp_path / "pict.exe", EXAMPLES / "browsers.pict"], text=True).startswith("OS\t")


def test_programs_under_test_inherit_nothing_from_python(tmp_path):
    (tmp_path / "m.pict").write_text("a: 1")
    script = 'test -z "$LC_CTYPE" && test "$(sh -c "kill -XFSZ \\$\\$; echo ignored")" != ignored'
    ran = command("run", "m.pict", "--", "sh", "-c", f"ulimit -c 0; {script}", cwd=tmp_path, env={"PATH": os.defpath})
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_ctrl_c_ends_the_command(tmp_path):
    os.mkfifo(tmp_path / "m.pict")
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    child = subprocess.Popen([COMMAND, "check", tmp_path / "m.pict"], preexec_fn=restore)  # noqa: PLW1509
    with open(tmp_path / "m.pict", "w"):
        child.send_signal(signal.SIGINT)
        assert child.wait(600) == -signal.SIGINT


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a plugin is a bundle")
def test_plugins_are_loaded_in_workers(tmp_path):
    built = os.path.realpath(fewest._native.__file__)
    fixtures = sorted(type(tmp_path)(built).parent.glob("**/libfewest_audio_fixture.so"))
    if not fixtures:
        pytest.skip("needs the debug build")
    plugin = shutil.copy(fixtures[0], tmp_path / "fixture.clap")
    for more in [[], ["--no-fork"]]:
        ran = command("run", plugin, "--against", plugin, "--length", "20ms", "-n", 4, "--json", *more)
        assert (ran.returncode, json.loads(ran.stdout)["tests"]) == (0, 4), ran.stderr
    assert len(fewest.generate(plugin, n=3)) == 3
