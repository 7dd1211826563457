"""The examples of docs/guides/pytest.md do what the page shows."""

import re
import shlex
from pathlib import Path

from plugin_support import Project

pytest_plugins = ["pytester"]

PAGE = Path(__file__).parents[2] / "docs/guides/pytest.md"


def test_the_examples_print_what_the_page_shows(pytester, monkeypatch):
    project, commands = Project(pytester, monkeypatch), 0
    for language, block in re.findall(r"```(python|console)\n(.*?)```", PAGE.read_text(), re.DOTALL):
        if language == "python":
            (project.path / block.split()[1]).write_text(block)
            continue
        for command, *shown in map(str.splitlines, block.split("$ ")[1:]):
            program, *arguments = shlex.split(command)
            if program == "sed":
                _, old, new, _ = arguments[1].replace("\\", "").split("/")
                project.edit(Path(arguments[2]).stem, old, new)
            else:
                printed = iter(pytester.runpytest_inprocess(*arguments).outlines)
                assert [line for line in shown if line not in printed] == []
                commands += 1
    assert commands == 4
