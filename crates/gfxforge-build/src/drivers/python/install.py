"""Has a project's backend build a wheel, and lays that out as a prefix that can be moved.

pip would put the prefix's path into the result, and lay it out as each distribution has it.
"""

import ast
import configparser
import functools
import importlib
import json
import os
import shlex
import shutil
import sys
import zipfile
from pathlib import Path
from typing import Any, Dict, List

VERSIONED = "python{}.{}".format(*sys.version_info)
MODULES = Path("lib", VERSIONED, "site-packages")
LONGEST_SHEBANG = 120


def build_wheel(order: Dict[str, Any]) -> Path:
    sys.path[:1] = [os.path.abspath(folder) for folder in order["backend_path"] or []]
    module, _, inner = (order["backend"] or "setuptools.build_meta:__legacy__").partition(":")
    try:
        imported = importlib.import_module(module)
    except ImportError as error:
        sys.exit(
            f"{sys.executable} lacks the project's build backend: {error}\n"
            "install it for that Python, or make it a build dependency in the recipe"
        )
    backend: Any = functools.reduce(getattr, filter(None, inner.split(".")), imported)
    os.makedirs(order["wheels"])
    # A backend that has CMake or Make install into a folder of its own must find the files there.
    os.environ.pop("DESTDIR", None)
    return Path(order["wheels"], backend.build_wheel(order["wheels"], order["settings"] or None))


def unpack(wheel: Path, staged: Path) -> List[Path]:
    """Returns the scripts."""
    places = {
        "purelib": MODULES,
        "platlib": MODULES,
        "scripts": Path("bin"),
        "headers": Path("include", VERSIONED, wheel.name.split("-")[0]),
        "data": Path(),
    }
    scripts = []
    with zipfile.ZipFile(wheel) as archive:
        for member in (each for each in archive.infolist() if not each.is_dir()):
            parts = Path(member.filename).parts
            if ".." in parts or member.filename.startswith("/"):
                sys.exit(f"the wheel has a file outside its prefix: {member.filename}")
            kind = parts[1] if len(parts) > 2 and parts[0].endswith(".data") else None
            path = staged / (Path(places[kind], *parts[2:]) if kind else Path(MODULES, *parts))
            path.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            is_program = kind == "scripts" or member.external_attr >> 16 & 0o111
            path.chmod(0o755 if is_program else 0o644)
            if kind == "scripts":
                scripts.append(path)
    return scripts


def write_program(path: Path, text: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text)
    path.chmod(0o755)


def write_script(path: Path, body: bytes, folders: List[str]) -> None:
    """Gives `body` this interpreter, and its modules by their way from the script's real place."""
    line = sys.executable
    if len(line) > LONGEST_SHEBANG or len(line.split()) > 1:
        line = f"/usr/bin/env -S {shlex.quote(line)}"
    search = (
        "import os as _os, sys as _sys; _sys.path[:1] = [_os.path.normpath(_os.path.join("
        f"_os.path.realpath(__file__), '..', _way)) for _way in {folders!a}] + _sys.path[:1]\n"
    )
    lines = body.splitlines(keepends=True)
    lines.insert(first_code_line(body), search.encode())
    write_program(path, os.fsencode(f"#!{line}\n") + b"".join(lines))


def first_code_line(body: bytes) -> int:
    """A docstring and imports from __future__ must stay first."""
    for statement in ast.parse(body).body:
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not is_text and getattr(statement, "module", None) != "__future__":
            decorators = getattr(statement, "decorator_list", [])
            return int(min(node.lineno for node in [statement, *decorators])) - 1
    return 0


def entry_points(staged: Path) -> Dict[str, bytes]:
    """The body of each script that the package only names."""
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None)
    setattr(parser, "optionxform", str)
    parser.read(staged.glob(f"{MODULES}/*.dist-info/entry_points.txt"), encoding="utf-8")
    bodies = {}
    for section in filter(parser.has_section, ["console_scripts", "gui_scripts"]):
        for name, target in parser.items(section):
            module, _, function = (word.strip() for word in target.split("[")[0].partition(":"))
            bodies[Path(name).name] = (
                f"import sys\nfrom {module} import {function.split('.')[0]}\n"
                f"if __name__ == '__main__':\n    sys.exit({function}())\n"
            ).encode()
    return bodies


def main() -> None:
    order = json.loads(sys.argv[1])
    staged = Path(order["staged"])
    folders = [str(".." / MODULES), *order["neighbours"]]
    for script in unpack(build_wheel(order), staged):
        first, _, body = script.read_bytes().partition(b"\n")
        if first.startswith(b"#!") and b"python" in first:
            write_script(script, body, folders)
    for name, body in entry_points(staged).items():
        write_script(staged / "bin" / name, body, folders)
    # A link would lose a virtual environment, which Python finds from the path that it was called by.
    relay = os.fsencode(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    for name in ["python", "python3"]:
        write_program(staged / order["interpreter_folder"] / name, relay)


if __name__ == "__main__":
    main()
