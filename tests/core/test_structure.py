"""What the layout promises, beyond the layers that import-linter holds."""

import ast
import doctest
import inspect
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import casesculpt
from casesculpt.experiments.design import Design
from casesculpt.experiments.results import compare
from casesculpt.experiments.tables import tables

ROOT = Path(__file__).parents[2]
MODULES = {
    ".".join(path.relative_to(ROOT / top).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for top in ("core", "app")
    for path in (ROOT / top).rglob("*.py")
}
PUBLIC = [*(getattr(casesculpt, name) for name in casesculpt.__all__), Design, compare, tables]
DOCUMENTED = [each for each in PUBLIC if not (inspect.isclass(each) and issubclass(each, Exception))]


def nodes(kind, package="casesculpt"):
    chosen = {name: tree for name, tree in MODULES.items() if name.startswith(package)}
    return [
        (name, node) for name, tree in chosen.items() for node in ast.walk(tree) if isinstance(node, kind)
    ]


def test_no_import_leads_back_even_inside_a_function_or_for_typing():
    graph = {name: set() for name in MODULES}
    for name, node in nodes(ast.ImportFrom):
        for imported in (f"{node.module}.{alias.name}" for alias in node.names):
            graph[name].add(imported if imported in MODULES else node.module)
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("casesculpt.data.target") < order.index("casesculpt_app.shell.window")


def test_a_public_class_name_means_one_thing():
    names = Counter(node.name for _, node in nodes(ast.ClassDef) if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_engine_function_takes_more_than_ten_arguments():
    functions = [node for _, node in nodes(ast.FunctionDef, "casesculpt.")]
    assert [each.name for each in functions if len(each.args.args + each.args.kwonlyargs) > 10] == []


def test_state_holds_no_widgets():
    imported = {node.module for _, node in nodes(ast.ImportFrom, "casesculpt_app.state")}
    assert {name for name in imported if name.startswith("PySide6")} == {"PySide6.QtCore"}


def test_every_name_that_the_app_loads_late_is_there():
    from casesculpt_app import engine

    used = {node.attr for _, node in nodes(ast.Attribute) if getattr(node.value, "id", "") == "engine"}
    assert "run" in used and [name for name in used if not hasattr(engine, name)] == []


@pytest.mark.parametrize("public", DOCUMENTED, ids=lambda each: each.__name__)
def test_a_public_name_has_its_parameters_and_an_example_that_runs(public):
    text = inspect.getdoc(public)
    described = text.partition("Parameters:")[2].partition("Example:")[0]
    named = {name.strip() for line in described.splitlines() for name in line.partition(":")[0].split(",")}
    assert set(inspect.signature(public).parameters) <= named
    if hasattr(public, "get_params"):
        assert "Attributes:" in text
    example = doctest.DocTestParser().get_doctest(text, {public.__name__: public}, public.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
