"""Read a study's methods.py without running it.

The file can hold de-biasing methods, which the server runs, and penalties for `parity`, which are
torch functions that only training runs. The server has no torch, so it finds a penalty by reading
the file, and it runs a method without the statements that need torch.
"""

import ast
import hashlib
from collections.abc import Iterator
from pathlib import Path

from recommender_core.models.own_code import explaining_failures

METHODS_FILE = "methods.py"
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read_statements(file: Path) -> list[ast.stmt]:
    """Return the file's top-level statements, or raise a RecommenderError if it is no Python."""
    with explaining_failures(file):
        return ast.parse(file.read_bytes(), file).body


def find_definition(name: str, file: Path) -> ast.stmt | None:
    """Return the statement that defines this name, or None if it or the whole file is missing."""
    statements = read_statements(file) if file.is_file() else []
    return next((each for each in reversed(statements) if name in _names_set_by(each)), None)


def digest_of(file: Path) -> str:
    """Return a short hash of the file, which is the same for the line ends of every system."""
    return hashlib.sha256(b"\n".join(file.read_bytes().splitlines())).hexdigest()[:12]


def statements_for(name: str, file: Path) -> list[ast.stmt]:
    """Return the statements to run for the method `name`: all but those that depend on torch.

    A method that depends on torch itself gets the whole file.
    """
    statements = read_statements(file)
    kept = statements
    names_needing_torch: set[str] = set()
    while dropped := [each for each in kept if _needs_torch(each, names_needing_torch)]:
        kept = [each for each in kept if each not in dropped]
        for statement in dropped:
            names_needing_torch.update(_names_set_by(statement))
    return statements if name in names_needing_torch else kept


def _needs_torch(statement: ast.stmt, names_needing_torch: set[str]) -> bool:
    modules = []
    read: set[str] = set()
    local: set[str] = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append(node.module or "")
        elif isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else local).add(node.id)
        elif isinstance(node, ast.arg):
            local.add(node.arg)
    if isinstance(statement, _Function):
        read -= local
    imports_torch = any(module.partition(".")[0] == "torch" for module in modules)
    return imports_torch or not read.isdisjoint(names_needing_torch)


def _names_set_by(node: ast.AST) -> Iterator[str]:
    """Yield the top-level names that a statement defines, or whose values it may change."""
    if isinstance(node, _Function | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(getattr(node, "ctx", None), ast.Store):
        yield from _names_in(node)  # This also covers `TABLE["key"] = …`.
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        yield from _names_in(node.value.func)  # This covers `TABLE.update(…)`.
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _names_set_by(child)


def _names_in(node: ast.AST) -> list[str]:
    return [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]
