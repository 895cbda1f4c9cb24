import shutil
import subprocess

import pytest


@pytest.fixture
def typeset(tmp_path):
    """Compiles a document with pdflatex, requires that nothing runs past the margin, and returns the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def compile_document(source):
        (tmp_path / "document.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "document.tex"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert run.returncode == 0, run.stdout[-1500:]
        assert "Overfull \\hbox" not in run.stdout
        return run.stdout

    return compile_document
