import subprocess
import sys

ABSENT = ("rdkit", "platformdirs", "pooch", "optuna", "sqlalchemy", "charset_normalizer", "python_calamine")
SCRIPT = f"""
import sys
sys.modules.update(dict.fromkeys({ABSENT}))
from graphpae.cli.main import main
main(sys.argv[1:])
"""


def test_nodes_are_embedded_without_the_libraries_of_other_jobs(examples, tmp_path):
    files = (examples / "edges.csv", "--nodes", examples / "nodes.csv", "--save-model", tmp_path / "model")
    command = [sys.executable, "-c", SCRIPT, "embed", *files, "--epochs", "1", "-o", tmp_path / "out.csv"]
    subprocess.run(command, check=True)
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 301
