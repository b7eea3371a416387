"""A Sphinx extension that fills in what the pages must not state by hand.

A line `<!-- generated: name -->` in a page becomes the Markdown of the function of that name.
"""

import re
import subprocess
from html import escape
from importlib.metadata import version
from pathlib import Path

import yaml
from notebooks import all_claims, notebooks, read, title


def commit(root: Path) -> str:
    """The commit that is being built, from a release's COMMIT file or else from git."""
    for folder in (root, *root.parents[:2]):  # a run with another seed is two folders down
        if (folder / "COMMIT").exists():
            return (folder / "COMMIT").read_text().strip()[:12]
    command = ["git", "describe", "--always", "--abbrev=12", "--dirty= with local changes"]
    try:
        return subprocess.run(
            command, cwd=root, capture_output=True, text=True, check=True
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def _runs(root: Path) -> list[dict]:
    return [read(path)["metadata"].get("run", {}) for path in notebooks(root)]


def _distinct(values) -> str:
    return ", ".join(sorted({str(value) for value in values}))


def _table(header: list[str], rows: list[list]) -> str:
    return "\n".join(
        "| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows]
    )


def edition(root: Path) -> str:
    seeds = _distinct(run.get("seed", "unknown") for run in _runs(root))
    return f"Version {version('companion')}, commit {commit(root)}, seed {seeds}."


def tally(root: Path) -> str:
    held = [claim["holds"] for claims in all_claims(root).values() for claim in claims]
    return f"In this build, **{sum(held)} of {len(held)} claims hold**."


def versions(root: Path) -> str:
    used = [run["versions"] for run in _runs(root) if run]
    return _table(
        ["Package", "Version"], [[name, _distinct(u[name] for u in used)] for name in used[0]]
    )


def run_times(root: Path) -> str:
    rows = [
        [
            f"[{title(read(path))}](../{path.parent.name}/{path.name})",
            run.get("seconds", 0),
            run.get("megabytes", 0),
        ]
        for path, run in zip(notebooks(root), _runs(root))
    ]
    total = ["**Sum of times, largest memory**", sum(r[1] for r in rows), max(r[2] for r in rows)]
    return _table(["Notebook", "Seconds", "Peak MB"], [*rows, total])


def index_rows(root: Path) -> dict[str, list[dict]]:
    """The index of results by section, with each row's claims looked up in its notebook."""
    sections = yaml.safe_load((root / "book/reference/results.yml").read_text(encoding="utf-8"))
    recorded = all_claims(root)
    for row in (row for rows in sections.values() for row in rows):
        row["found"] = []
        for start in row.get("claims", []):
            matches = [c for c in recorded.get(row["in"], []) if c["label"].startswith(start)]
            if not matches:
                raise LookupError(
                    f"{row['result']}: {row['in']} has no claim that starts {start!r}"
                )
            row["found"] += matches
    return sections


def index_of_results(root: Path) -> str:
    folders = {path.stem: path.parent.name for path in notebooks(root)}

    def cells(row: dict) -> list[str]:
        claims, link = row["found"], ""
        if claims:
            page = f"../{folders[row['in']]}/{row['in']}.html#{claims[0]['anchor']}"
            link = f': <a href="{page}">{sum(c["holds"] for c in claims)} of {len(claims)} hold</a>'
        note = " ([note](../further/notes-on-the-statements.ipynb))" if row.get("note") else ""
        return [f"**{row['result']}**", row["says"] + note, row["how"] + link]

    return "\n\n".join(
        f"## {section}\n\n"
        + _table(["Result", "In short", "Checked"], [cells(row) for row in rows])
        for section, rows in index_rows(root).items()
    )


PARTS = {part.__name__: part for part in (edition, tally, versions, run_times, index_of_results)}


def fill(app, docname: str, source: list[str]) -> None:
    source[0] = re.sub(
        r"^<!-- generated: (\w+) -->$",
        lambda m: PARTS[m[1]](Path(app.srcdir)),
        source[0],
        flags=re.M,
    )


def configure(app, config) -> None:
    options = config.html_theme_options
    linked = bool(options.get("repository_url"))
    options["use_repository_button"] = options["use_source_button"] = linked
    options["launch_buttons"] = (
        {"binderhub_url": "https://mybinder.org", "notebook_interface": "jupyterlab"}
        if linked
        else {}
    )
    options["extra_footer"] = (
        f"<p>{escape(edition(Path(app.srcdir)))} Text CC BY 4.0, code MIT.</p>"
    )


def drop_thebe(app, page, template, context, doctree) -> None:
    """Jupyter Book adds this unused script twice, which is an error in the browser."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]


def setup(app) -> dict:
    app.connect("config-inited", configure)
    app.connect("source-read", fill)
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}
