"""Where the book's notebooks are, and the claims that their outputs record."""

import json
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]


def pages(root: Path = ROOT) -> list[str]:
    """Every page of the table of contents, in reading order, without its suffix."""
    toc = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    return [toc["root"], *(page["file"] for part in toc["parts"] for page in part["chapters"])]


def notebooks(root: Path = ROOT) -> list[Path]:
    return [path for page in pages(root) if (path := root / f"{page}.ipynb").exists()]


def read(path: Path) -> dict:
    return json.loads(path.read_text(encoding="utf-8"))


def title(notebook: dict) -> str:
    return "".join(notebook["cells"][0]["source"]).splitlines()[0].removeprefix("# ")


def claims(cells: list[dict]) -> list[dict]:
    """The label, value, bound and verdict of each claim in some executed cells."""
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [o["metadata"]["claim"] for o in outputs if "claim" in o.get("metadata", {})]


def all_claims(root: Path = ROOT) -> dict[str, list[dict]]:
    return {path.stem: claims(read(path)["cells"]) for path in notebooks(root)}
