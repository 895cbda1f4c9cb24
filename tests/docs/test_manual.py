"""The manual's examples run, its links lead somewhere, and the notebook executes."""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from derive.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These commands name the reader's own files or machines, or remake a table that takes minutes.
NOT_RUN = re.compile(r"problem\.toml|theirs\.csv|HOST|notes\.md|paper\.tex|lectures/|week3/|--vary \"m = 0\.1:10")


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text("utf-8"), re.S | re.M)
    return list(map(textwrap.dedent, found))


def commands(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("derive ") and not NOT_RUN.search(line)]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "proofs", tmp_path / "proofs")
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    (tmp_path / "coin.toml").write_text(blocks(ROOT / "docs" / "problems.md", "toml")[0], "utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands_run(page, scratch):
    for line in commands(page):
        assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, scratch):
    examples = [block for block in blocks(page, "python") if not NOT_RUN.search(block)]
    (scratch / "example.py").write_text("\n".join(["import derive", *examples]), "utf-8")
    run = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_shows_what_the_main_job_prints(capsys):
    (setup,) = (block for block in blocks(PAGES[0], "sh") if ".venv/bin/derive" in block)
    assert main(shlex.split(setup.split(".venv/bin/derive")[1])) == 0
    assert blocks(PAGES[0], "text")[0] in capsys.readouterr().out


def test_the_notebook_runs_and_typesets_its_results(scratch):
    notebook = nbformat.read(ROOT / "docs" / "two-scales.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any(
        "0.52618227986487228310335909166120337755336850903821" in data.get("text/markdown", "") for data in shown
    )
    assert any("image/png" in data for data in shown)
