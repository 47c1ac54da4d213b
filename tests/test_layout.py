"""What import-linter cannot say about the shape of the source."""

import ast
from pathlib import Path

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
