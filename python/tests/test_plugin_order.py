"""`--fewest-order` and `--fewest-budget`."""

import shutil

import pytest
from plugin_support import Project

pytest_plugins = ["pytester"]

ORDER = "--fewest-order"

SHAPES = """
def area(side):
    return side * side


def perimeter(side):
    return 4 * side
"""

TESTS = """
import shapes

def test_nothing():
    pass

def test_area():
    assert shapes.area(3) == 9

def test_perimeter():
    assert shapes.perimeter(3) == 12
"""

DEFAULT = ["test_nothing", "test_area", "test_perimeter"]

TIMED = """
import pytest, shapes
from plugin_support import spend

@pytest.mark.parametrize("seconds", [40, 30, 20, 10])
def test_it(seconds):
    spend(seconds)
    assert (shapes.area if seconds > 25 else shapes.perimeter)(4) == 16
"""


@pytest.fixture
def project(pytester, monkeypatch):
    project = Project(pytester, monkeypatch)
    project.write(shapes=SHAPES, test_a=TESTS)
    return project


def test_the_tests_of_a_changed_line_run_first_and_then_the_last_failure(project):
    first = project.run(ORDER)
    assert (first.tests, first.lines) == (
        DEFAULT,
        ["the history does not exist yet, so all tests run in pytest's own order"],
    )
    assert project.run(ORDER).tests == DEFAULT
    project.edit("shapes", "def area", "# Lines move down.\n\n\n\ndef area")
    project.edit("shapes", "4 * side", "5 * side")
    assert project.run(ORDER, "-x").outcomes == {"test_perimeter": "FAILED"}
    project.edit("shapes", "side * side", "side**2")
    last = project.run(ORDER)
    assert (last.tests, last.lines) == (DEFAULT[::-1], ["tests put first: 1 that failed last time, 1 on changed lines"])


def test_a_new_test_runs_first_and_its_lines_are_recorded(project):
    project.run(ORDER)
    project.write(extra="def one():\n    return 1", test_z="import extra\ndef test_new():\n    assert extra.one()")
    assert project.run(ORDER).tests == ["test_new", *DEFAULT]
    assert project.run(ORDER).tests == [*DEFAULT, "test_new"]
    project.edit("extra", "1", "2")
    assert project.run(ORDER).tests == ["test_new", *DEFAULT]


def test_lines_count_that_run_in_a_thread_or_in_a_shared_fixture(project):
    project.write(
        test_a="""
        import threading, pytest, shapes

        @pytest.fixture(scope="session")
        def area():
            return shapes.area(2)

        def test_nothing(): pass
        def test_one(area): pass
        def test_two(area): pass
        def test_thread():
            thread = threading.Thread(target=shapes.perimeter, args=[1])
            thread.start()
            thread.join()
        """
    )
    project.run(ORDER)
    project.edit("shapes", "side * side", "side**2")
    assert sorted(project.run(ORDER).tests[:2]) == ["test_one", "test_two"]
    project.edit("shapes", "4 * side", "side * 4")
    assert project.run(ORDER).tests[0] == "test_thread"


def test_an_installed_copy_stands_for_the_projects_file(project):
    (project.path / "src").mkdir()
    (project.path / "env/site-packages").mkdir(parents=True)
    shutil.move(project.path / "shapes.py", project.path / "src")
    shutil.copy(project.path / "src/shapes.py", project.path / "env/site-packages")
    project.pytester.syspathinsert(project.path / "env/site-packages")
    project.run(ORDER)
    project.edit("src/shapes", "4 * side", "side * 4")
    assert project.run(ORDER).tests[0] == "test_perimeter"


def test_without_coverage_nothing_is_traced_and_failures_still_lead(project):
    project.edit("test_a", "pass", "import sys; assert not sys.gettrace() and not sys.getprofile()")
    project.edit("shapes", "4 * side", "5 * side")
    assert project.run(ORDER, "--fewest-coverage=none").outcomes["test_nothing"] == "PASSED"
    assert project.run(ORDER, "--fewest-coverage=none").tests == ["test_perimeter", "test_nothing", "test_area"]


def test_tracebacks_are_drawn_untraced(project):
    project.write(
        conftest="""
        import sys

        def pytest_runtest_makereport(call):
            assert call.when != "call" or not sys.gettrace()
        """,
        test_a="""
        import unittest

        def test_plain(): assert False

        class Old(unittest.TestCase):
            def test_it(self): self.fail()
        """,
    )
    assert project.run(ORDER).outcomes == {"test_plain": "FAILED", "Old::test_it": "FAILED"}


FIXTURES = """
import pytest, shapes
from plugin_support import spend

@pytest.fixture({options})
def shared(request):
    spend({setup})
    with open("setups", "a") as file:
        file.write(".")
    yield
    spend({teardown})

@pytest.mark.parametrize("seconds", [1, 2, 3])
def test_{name}(shared, seconds):
    spend(seconds)
    shapes.area(1)
"""


@pytest.mark.parametrize(
    ("options", "setup", "teardown", "setups"),
    [
        ("scope='module'", 5, 0, 2),
        ("scope='module'", 0, 5, 2),
        ("scope='module'", 0, 0, 6),
        ("scope='module', params=['x', 'y']", 5, 0, 4),
        ("scope='session', params=['x', 'y']", 5, 0, 4),
    ],
)
def test_only_costly_fixtures_keep_their_tests_together(project, options, setup, teardown, setups):
    texts = (FIXTURES.format(options=options, setup=setup, teardown=teardown, name=name) for name in "ab")
    project.write(**dict(zip(["test_a", "test_b"], texts)))
    default = project.run(ORDER).tests
    (project.path / "setups").unlink()
    project.edit("shapes", "side * side", "side**2")
    assert sorted(project.run(ORDER).tests) == sorted(default)
    assert len((project.path / "setups").read_text()) == setups


def test_tests_that_depend_on_earlier_ones_keep_them_ahead(project):
    project.edit("test_a", "import shapes", "import pytest, shapes\npytestmark = pytest.mark.fewest_in_order")
    project.write(test_0="def test_other(): pass")
    project.run(ORDER)
    project.edit("shapes", "4 * side", "side * 4")
    assert project.run(ORDER).tests == [*DEFAULT, "test_other"]


def test_a_budget_keeps_the_best_that_fit_and_remembers_the_rest(project):
    project.write(test_a=TIMED)
    assert len(project.run("--fewest-budget=1s").tests) == 4
    project.edit("shapes", "side * side", "side**2")
    run = project.run("--fewest-budget=45s")
    assert run.tests == ["test_it[30]", "test_it[10]"]
    assert run.lines[1] == (
        "the budget keeps 2 of 4 tests (about 40.0 s of 100 s) and leaves out 2, "
        "of which 1 failed last time or ran lines that have changed"
    )
    assert "2 deselected" in run.text
    assert project.run("--fewest-budget=41%").tests == ["test_it[40]"]
    named = ["test_a.py::test_it[40]", "test_a.py::test_it[20]"]
    assert len(project.run("--fewest-budget=1s", *named).tests) == 2
    refused = project.run("--fewest-budget=soon")
    assert (refused.status, "--fewest-budget: write a time" in refused.text) == (pytest.ExitCode.USAGE_ERROR, True)


@pytest.mark.parametrize(
    ("spoil", "excuse"),
    [
        (lambda old: old[: len(old) // 2], "is damaged"),
        (lambda old: b"", "is damaged"),
        (lambda old: old[:-9] + bytes([old[-9] ^ 1]) + old[-8:], "is damaged"),
        (lambda old: b"\xff{}", "is damaged, or no history"),
        (lambda old: old.replace(b"history 1", b"history 7"), "is from another version of fewest"),
    ],
)
def test_a_spoiled_history_gives_every_test_in_the_default_order(project, spoil, excuse):
    project.run(ORDER)
    project.edit("shapes", "4 * side", "side * 4")
    project.history.write_bytes(spoil(project.history.read_bytes()))
    run = project.run("--fewest-budget=0s")
    assert (run.status, run.tests) == (0, DEFAULT)
    assert run.lines == [f"the history {excuse}, so all tests run in pytest's own order"]
    assert project.run(ORDER).lines == ["no change or failure to go by, so the order is pytest's own"]


def test_a_history_of_other_tests_is_stale(project):
    project.run(ORDER)
    (project.path / "test_a.py").rename(project.path / "test_b.py")
    run = project.run("--fewest-budget=0s")
    assert run.tests == DEFAULT
    assert run.lines == ["the history knows none of these tests, so all tests run in pytest's own order"]


def test_the_history_may_be_anywhere_but_replaces_no_other_file(project):
    project.run(ORDER, "--fewest-history=ci/history")
    assert (project.path / "ci/history").read_bytes().startswith(b"fewest history 1\n")
    project.run(ORDER, "-p", "no:cacheprovider")
    assert (project.path / ".fewest-history").exists()
    for path in ("shapes.py", "ci", "shapes.py/history"):
        run = project.run(ORDER, f"--fewest-history={path}")
        assert (run.status, run.tests, len(run.lines)) == (0, DEFAULT, 1)
        assert "is left as it is" in run.lines[0]
    assert (project.path / "shapes.py").read_text() == SHAPES.strip()


def test_runs_that_run_no_test_leave_the_history_alone(project):
    project.run(ORDER)
    project.edit("shapes", "4 * side", "side * 4")
    before = project.history.read_bytes()
    for flags in (["--collect-only"], ["--setup-plan"], ["--setup-only"], ["-k", "none_such"]):
        assert project.pytester.runpytest_inprocess(ORDER, *flags).ret in (0, pytest.ExitCode.NO_TESTS_COLLECTED)
        assert project.history.read_bytes() == before
    assert project.run(ORDER, "--stepwise").tests == DEFAULT


def test_workers_record_into_one_history_and_follow_it(project):
    project.write(test_b="import os\ndef test_crash():\n    if os.path.exists('crash'): os._exit(1)")
    assert project.run(ORDER, "-n2", apart=True).status == 0
    project.edit("shapes", "4 * side", "5 * side")
    assert project.run(ORDER, "-n1", apart=True).tests == ["test_perimeter", "test_area", "test_nothing", "test_crash"]
    project.edit("shapes", "5 * side", "4 * side")
    (project.path / "crash").touch()
    assert project.run(ORDER, "-n1", "-k", "crash", apart=True).outcomes == {"test_crash": "FAILED"}
    (project.path / "crash").unlink()
    assert sorted(project.run(ORDER).tests[:2]) == ["test_crash", "test_perimeter"]


def test_pytest_cov_measures_the_same_while_lines_are_recorded(project):
    def measured(*flags):
        run = project.run("--cov=.", "--cov-branch", "--cov-report=term-missing", *flags, apart=True)
        return [line.split() for line in run.text.splitlines() if line.startswith(("shapes.py ", "TOTAL "))]

    project.edit("shapes", "def area", "def unused():\n    return 0\n\n\ndef area")
    traced = measured(ORDER)
    assert (traced, traced[0][-2:]) == (measured(), ["83%", "2"])
    project.edit("shapes", "4 * side", "side * 4")
    run = project.run(ORDER)
    assert (run.tests[0], run.lines) == ("test_perimeter", ["tests put first: 1 on changed lines, 1 less suspect"])


def test_tracing_keeps_the_outcomes_of_unusual_tests(project):
    project.write(
        test_a='''
        import sys, time, unittest, weakref, pytest

        def test_recursion():
            def deeper(): deeper()
            with pytest.raises(RecursionError): deeper()

        def test_own_tracer():
            sys.settrace(lambda *arguments: None)
            sys.settrace(None)

        def test_generated_code():
            exec(compile("\\n" * 5000 + "x = 1", __file__, "exec"))
            exec(compile("x = 1", "\\udc80 <odd>", "exec"))

        def test_patched_clock(monkeypatch):
            monkeypatch.setattr(time, "perf_counter", lambda: 0.0)
            monkeypatch.chdir("/")

        class TestOld(unittest.TestCase):
            def test_doc(self):
                """
                >>> 1 + 1
                2
                """
        '''
    )
    plain = project.run("--doctest-modules")
    assert list(plain.outcomes.values()) == ["PASSED"] * 6
    for _ in range(2):
        assert project.run(ORDER, "--doctest-modules", "--fewest-coverage=all").outcomes == plain.outcomes
        project.edit("test_a", "x = 1", "x = 1 ")


@pytest.mark.parametrize(
    ("failing", "alarm"),
    [
        ("def test_bad(): raise KeyError('id')", "test_bad - KeyError: 'id'"),
        ("class TestB(TestCase):\n def test_bad(self): self.fail('a\\nb')", "TestB::test_bad - AssertionError: a"),
        ("def test_bad(subtests):\n with subtests.test(): raise OSError", "test_bad - OSError"),
    ],
)
def test_only_the_first_true_failure_is_named_at_once(project, failing, alarm):
    excused = """
import pytest
from unittest import SkipTest, TestCase, expectedFailure
def test_skip(): pytest.skip()
def test_skip_test(): raise SkipTest
def test_xfail(): pytest.xfail()
def test_skips_twice(request): [request.addfinalizer(pytest.skip) for _ in range(2)]
@pytest.mark.xfail
def test_marked(): assert 0
class TestA(TestCase):
    @expectedFailure
    def test_expected(self): assert 0
"""
    project.write(test_a=f"{excused}{failing}\ndef test_later(): assert 0")
    plain, ordered = (project.pytester.runpytest_inprocess("-q", *flags) for flags in [[], ["--fewest-order"]])
    assert [line for line in ordered.outlines if "first failure" in line] == [f"first failure: test_a.py::{alarm}"]
    assert ordered.parseoutcomes() == plain.parseoutcomes()
    assert "Captured" not in ordered.stdout.str()
