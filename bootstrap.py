"""Set graphpae up in .venv, then run the example or the tests.

python bootstrap.py example | test [pytest options] | install [extras]
"""

import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CPU_TORCH = "torch==2.13.0+cpu"
CPU_WHEELS = "https://download.pytorch.org/whl/cpu"


def python(*arguments: str, quiet: bool = False) -> int:
    return subprocess.run([PYTHON, *arguments], cwd=ROOT, capture_output=quiet, check=False).returncode


def pip(*arguments: str, quiet: bool = False) -> int:
    return python("-m", "pip", "install", "--quiet", *arguments, quiet=quiet)


def install(extras: str = "") -> None:
    done = ROOT / ".venv" / f"installed-{extras}"
    if done.exists() and done.stat().st_mtime > (ROOT / "pyproject.toml").stat().st_mtime:
        return
    print("Installing into .venv ...", flush=True)
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    # On Linux plain torch brings gigabytes of CUDA.
    # Look for the CPU build where pip is set to look, then at its maker's.
    wants_cpu_build = platform.system() == "Linux" and not shutil.which("nvidia-smi")
    if wants_cpu_build and pip(CPU_TORCH, quiet=True) and pip(CPU_TORCH, "--index-url", CPU_WHEELS):
        sys.exit("Could not install the CPU build of torch.")
    if pip("--editable", f".[{extras}]" if extras else "."):
        sys.exit("Could not install graphpae.")
    done.touch()


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("graphpae needs Python 3.11 or later.")
    job, *rest = sys.argv[1:] or [""]
    if job == "example":
        install()
        files = ["examples/edges.csv", "--nodes", "examples/nodes.csv", "--label", "churned"]
        return python("-m", "graphpae", "embed", *files, "-o", "embeddings.csv")
    if job == "test":
        install("test")
        return python("-m", "pytest", *rest)
    if job == "install":
        install(",".join(rest))
        return 0
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(main())
