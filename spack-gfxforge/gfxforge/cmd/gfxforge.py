"""`spack gfxforge`: audits the active environment, or else the whole install tree."""

import argparse
import shutil
import subprocess
import sys
from typing import List

import spack.environment
import spack.store

description: str = "check that each root resolves its symbols and has code for its GPUs"
section: str = "admin"
level: str = "long"


def setup_parser(subparser: argparse.ArgumentParser) -> None:
    subparser.epilog = "Every option goes to `gfxforge audit`; see `gfxforge audit --help`."


# Spack passes on the options that it does not know only to a parameter of this name.
def gfxforge(
    parser: argparse.ArgumentParser, args: argparse.Namespace, unknown_args: List[str]
) -> int:
    program = shutil.which("gfxforge")
    if program is None:
        print("error: gfxforge is not on PATH; install it first", file=sys.stderr)
        return 2
    own, environment = spack.store.STORE.db, spack.environment.active_environment()
    trees = [database.root for database in own.upstream_dbs]
    if environment is None:
        subject = own.root
    else:
        subject, trees = environment.lock_path, [own.root, *trees]
    roots = [f"--spack-root={tree}" for tree in trees]
    return subprocess.call([program, "audit", subject, *roots, *unknown_args])
