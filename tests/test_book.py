"""The committed notebooks and pages, and the tools that run them."""

import hashlib
import importlib
import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from threading import Event

import nbformat
import pytest
import yaml
from generated import index_rows
from mutations import FAULTS
from notebooks import ROOT, claims, notebooks, read
from release import release
from reproduce import Stopped, rerun


@pytest.mark.parametrize("path", notebooks(), ids=lambda path: path.stem)
def test_a_notebook_is_committed_whole(path):
    """nbval would pass a cell whose output had been cleared."""
    notebook = read(path)
    cells = notebook["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert notebook["metadata"]["run"]["seed"] == 0
    assert not [
        o for cell in code for o in cell["outputs"] if o["output_type"] in ("stream", "error")
    ]
    made = claims(cells)
    assert all(claim["holds"] for claim in made)
    assert len({claim["anchor"] for claim in made}) == len(made)
    assert any(claim["label"].startswith(("Control", "Repaired")) for claim in made)
    figures = [k for k, cell in enumerate(cells) if "image/png" in json.dumps(cell.get("outputs"))]
    assert len(figures) >= (2 if path.parent.name == "results" else 1)
    for k in figures:
        assert cells[k]["metadata"]["mystnb"]["image"]["alt"]
        assert "figure-caption" in cells[k + 1]["source"][0]


def test_every_notebook_is_in_the_contents():
    assert set(notebooks()) == set(ROOT.glob("book/*/*.ipynb"))


def test_the_index_has_every_numbered_result():
    numbers = {
        "Lemma": "2.1 A.1 C.2 C.4 C.5 D.1 D.2 D.3 D.4 D.7 F.2",
        "Proposition": "3.1 4.3 4.4 5.2 A.2 C.3 D.6 D.8 D.9 D.10",
        "Theorem": "2.2 4.5 5.1 5.3 C.1 F.1",
        "Corollary": "4.1 4.2 D.5",
        "Figure": "1 2 3",
        "Example": "1 2",
    }
    rows = {row["result"]: row for section in index_rows(ROOT).values() for row in section}
    assert {f"{kind} {n}" for kind in numbers for n in numbers[kind].split()} <= rows.keys()
    assert all(bool(row["found"]) != row["how"].startswith("not run") for row in rows.values())


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(ROOT / "book", tmp_path / "book")
    shutil.copy(ROOT / "_toc.yml", tmp_path)
    return tmp_path


def test_an_index_row_cannot_point_at_a_missing_claim(copy):
    index = copy / "book/reference/results.yml"
    index.write_text(index.read_text("utf-8").replace("Maps left", "No such claim"), "utf-8")
    with pytest.raises(LookupError, match=r"Theorem 2\.2.*No such claim"):
        index_rows(copy)


def test_a_failed_claim_stops_the_run_and_leaves_the_notebook(tmp_path):
    path = tmp_path / "chapter.ipynb"
    source = "from companion.claims import *\nclaim('Fits agree', book_seed() / 10, at_most=0.1)"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), path)
    rerun(path, 1, Event())
    before = path.read_bytes()
    assert [claim["value"] for claim in claims(read(path)["cells"])] == [0.1]
    with pytest.raises(Stopped, match=r"chapter \(seed 7\).*Fits agree: got ≈0.700, needs ≤ 0.1"):
        rerun(path, 7, Event())
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_release_holds_source_site_claims_and_true_checksums(copy):
    git = ["git", "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "A book"]):
        subprocess.run(git + command, check=True)
    (copy / "_build/html").mkdir(parents=True)
    (copy / "_build/html/index.html").write_text("site")
    (folder,) = zipfile.Path(release(copy)).iterdir()
    sums = dict(line.split("  ")[::-1] for line in (folder / "SHA256SUMS").read_text().splitlines())
    assert {"book/index.md", "site/index.html", "claims.json", "COMMIT"} <= sums.keys()
    assert all(hashlib.sha256((folder / n).read_bytes()).hexdigest() == s for n, s in sums.items())
    (copy / "book/index.md").write_text("changed")
    with pytest.raises(SystemExit, match="Commit these first"):
        release(copy)


def test_the_wheel_works_outside_the_checkout(tmp_path):
    shutil.copytree(ROOT / "src/companion", tmp_path / "project/src/companion")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "project")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", "site", "./project"], cwd=tmp_path, check=True)
    program = (
        "import sys; sys.path.insert(0, 'site'); import companion.structural as s; "
        "print('site' in s.__file__, s.assess(['a^2'], ['a']).verdict)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output.split() == ["True", "local"]


def test_every_public_name_has_an_example():
    for module in re.findall(
        r"automodule:: (\S+)", (ROOT / "book/reference/api.md").read_text("utf-8")
    ):
        module = importlib.import_module(module)
        assert [name for name in module.__all__ if ">>>" not in getattr(module, name).__doc__] == []


def test_one_version_everywhere():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))["version"] == version
    assert f"version {version}" in (ROOT / "book/reference/cite.md").read_text("utf-8")


@pytest.mark.parametrize("fault", FAULTS)
def test_each_planted_fault_still_applies(fault):
    file, text, *_ = FAULTS[fault]
    assert (ROOT / "src/companion" / file).read_text("utf-8").count(text) == 1
