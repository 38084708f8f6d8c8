"""The pages on commands and diagnostics are complete."""

import ast
import re
from pathlib import Path

import click
import pytest

import footlight
from footlight.cli import footlight as commands
from footlight.cli.exported import game

DOCS = Path(__file__).parent.parent.parent / "docs"


def codes_in_source():
    """Return every literal that is passed to a parameter named `code` after or before a place."""
    sources = Path(footlight.__file__).parent.rglob("*.py")
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    positions = {"Diagnostic": {2}, "ContentError": {1}}
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            names = [argument.arg for argument in node.args.args if argument.arg != "self"]
            # A key's code and a function's code are no diagnostic's.
            if "code" in names and "code: str" in ast.unparse(node.args):
                positions.setdefault(node.name, set()).add(names.index("code"))
    codes = set()
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
        given = [value for at, value in enumerate(call.args) if at in positions.get(name, ())]
        for value in given + [word.value for word in call.keywords if word.arg == "code"]:
            choices = (value.body, value.orelse) if isinstance(value, ast.IfExp) else (value,)
            codes |= {choice.value for choice in choices if isinstance(choice, ast.Constant)}
    return {code for code in codes if re.fullmatch(r"[a-z]+(-[a-z]+)*", str(code))}


def test_every_code_has_its_cause_and_fix():
    page = (DOCS / "diagnostics.md").read_text("utf-8")
    assert set(re.findall(r"^\| `([a-z-]+)` \| .+ \| .+ \|$", page, re.M)) == codes_in_source()


def options(command):
    own = (each for each in command.params if isinstance(each, click.Option) and not each.hidden)
    return {word for option in own for word in option.opts if word.startswith("--")}


@pytest.mark.parametrize("name", commands.commands)
def test_a_command_has_a_section_with_its_options_and_no_others(name):
    page = (DOCS / "commands.md").read_text("utf-8")
    section = re.search(rf"^## {name}\n(.*?)(?=^## |\Z)", page, re.M | re.S)[1]
    cells = "".join(re.findall(r"^\| (`-.*?) \| ", section, re.M))
    assert set(re.findall(r"--[a-z-]+", cells)) == options(commands.commands[name])


def test_an_exported_games_options_are_listed():
    assert options(game) <= set(re.findall(r"--[a-z-]+", (DOCS / "export.md").read_text("utf-8")))
