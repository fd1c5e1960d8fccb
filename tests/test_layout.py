"""Rules for the tree that no linter checks."""

import ast
from collections import defaultdict

from tests.project import ROOT


def nodes_in(folder):
    for file in sorted((ROOT / folder).rglob("*.py")):
        if "node_modules" not in file.parts:
            for node in ast.walk(ast.parse(file.read_bytes())):
                yield file.relative_to(ROOT).as_posix(), node


def imported_by(node):
    if isinstance(node, ast.ImportFrom):
        yield from (node.module or "").split(".")
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from (part for alias in node.names for part in alias.name.split("."))


def test_no_test_module_is_imported():
    """What two of them share belongs in a support module."""
    offenders = {
        file
        for folder in ("tests", "scripts", "benchmarks")
        for file, node in nodes_in(folder)
        if any(name.startswith("test_") for name in imported_by(node))
    }
    assert not offenders


def test_each_class_name_has_one_owner():
    owners = defaultdict(set)
    for file, node in nodes_in("hotspider"):
        if isinstance(node, ast.ClassDef):
            owners[node.name].add(file)
    # Each of our commands stands in for the `Command` of Scrapy's module of the same name.
    owners["Command"] = {file for file in owners["Command"] if not file.startswith("hotspider/commands/")}
    assert {name: files for name, files in owners.items() if len(files) > 1} == {}
