"""Rules for the source as a whole. Those of its layers are in pyproject.toml, for import-linter."""

import ast
from collections import defaultdict
from pathlib import Path

import grimp

import marginline

PACKAGE = Path(marginline.__file__).parent


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count, as do those of an `__init__`."""
    graph = grimp.build_graph("marginline", cache_dir=None)
    circles = [
        " -> ".join([module, *way_back])
        for module in sorted(graph.modules)
        for imported in graph.find_modules_directly_imported_by(module)
        if (way_back := graph.find_shortest_chain(imported, module))
    ]
    assert circles == []


def test_no_two_classes_have_one_name():
    homes = defaultdict(list)
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path.relative_to(PACKAGE).as_posix())
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
