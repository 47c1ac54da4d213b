"""What import-linter cannot say about the shape of the source."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PUBLIC = {
    "",
    "arrays",
    "checks",
    "compiled",
    "dag",
    "dag.gaussian",
    "parallel",
    "progress",
    "storage",
    "study",
}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_the_targets_use_only_the_public_packages_of_the_core():
    private = [
        (str(path.relative_to(ROOT)), module)
        for path in (ROOT / "problems").rglob("*.py")
        for module in imported_modules(path)
        if module.partition(".")[0] == "edakit" and module.partition(".")[2] not in PUBLIC
    ]
    assert private == []


def test_no_folder_has_over_twelve_modules():
    for package in ("edakit", "problems"):
        for marker in (ROOT / package).rglob("__init__.py"):
            modules = [path.name for path in marker.parent.glob("*.py") if path != marker]
            assert len(modules) <= 12, marker.parent


def import_graph(root, *packages):
    """What each module imports of these packages: in functions and for types too."""
    paths = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for package in packages
        for path in (root / package).rglob("*.py")
    }
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                names = [f"{node.module}.{alias.name}" for alias in node.names]
                graph[module] |= {name if name in paths else node.module for name in names}
            elif isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
    return {module: imported & paths.keys() for module, imported in graph.items()}


def test_no_modules_import_each_other_in_a_circle():
    """The contracts compare siblings, and so miss a circle through a package's own __init__."""
    TopologicalSorter(import_graph(ROOT, "edakit", "problems")).prepare()


@pytest.mark.parametrize("hidden_by", ["if TYPE_CHECKING:", "def late():"])
def test_a_hidden_circle_is_found(tmp_path, hidden_by):
    (package := tmp_path / "package").mkdir()
    (package / "__init__.py").write_text("from package import part")
    (package / "part.py").write_text(f"{hidden_by}\n    from package import NAME")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(tmp_path, "package")).prepare()
