"""Save the tutorial's files and run its commands, exactly as the page gives them."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"as `([\w.]+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL))
COMMANDS = [shlex.split(line) for line in re.findall(r"```sh\n(.*?)\n```", PAGE, re.DOTALL)]


def run_commands(program, executable, folder):
    for name, *arguments in COMMANDS:
        if name == program:
            done = subprocess.run([*executable, *arguments], cwd=folder, capture_output=True)
            assert done.returncode == 0, (done.stdout + done.stderr).decode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    assert list(FILES) == ["reweighted.py", "paper.yaml", "article.tex"]
    assert [command[0] for command in COMMANDS] == ["pml-bench", "pml-bench", "pdflatex"]
    folder = tmp_path_factory.mktemp("tutorial")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    run_commands("pml-bench", [sys.executable, "-m", "pml_bench"], folder)
    return folder


def test_the_tutorial_ends_in_a_marked_table_and_a_diagram(folder):
    runs = pd.read_csv(folder / "results" / "paper" / "runs.csv")
    assert runs["status"].tolist() == ["ok"] * 150
    ours = runs[runs["method"] == "Ours"]
    assert ours["chosen"].str.contains("alpha").all()
    mean = ours.query("dataset == 'emotions' and candidates == 3")["average_precision"].mean()
    assert mean > 0.75

    tables = (folder / "camera-ready" / "tables.tex").read_text(encoding="utf-8")
    assert f"{mean:.3f}" in tables
    for part in ("corrected resampled", r"Clean labels$^\dagger$", r"\textbf", r"}\,$\bullet$"):
        assert part in tables
    assert (folder / "camera-ready" / "plots" / "critical-difference.pdf").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_article_compiles(folder):
    run_commands("pdflatex", ["pdflatex"], folder)
    assert "Overfull" not in (folder / "article.log").read_text(errors="replace")
