"""Write one archive for deposit: the committed source, the built site, the claims, checksums."""

import hashlib
import json
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

from notebooks import ROOT, all_claims


def git(root: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"A release is made from a git checkout. {done.stderr.strip()}")
    return done.stdout


def release(root: Path) -> Path:
    if changed := git(root, "status", "--porcelain", "--untracked-files=no"):
        sys.exit(f"Commit these first, so that the archive matches its commit:\n{changed}")
    site, name = root / "_build" / "html", f"companion-{version('companion')}"
    paths = {path: root / path for path in git(root, "ls-files", "-z").split("\0") if path}
    paths |= {
        f"site/{p.relative_to(site).as_posix()}": p for p in sorted(site.rglob("*")) if p.is_file()
    }
    if "site/index.html" not in paths:
        sys.exit("Build the book first, with `make book`.")
    files = {inner: path.read_bytes() for inner, path in paths.items()}
    files["claims.json"] = json.dumps(all_claims(root), ensure_ascii=False, indent=1).encode()
    files["COMMIT"] = git(root, "rev-parse", "HEAD").encode()
    sums = [f"{hashlib.sha256(content).hexdigest()}  {inner}\n" for inner, content in files.items()]
    files["SHA256SUMS"] = "".join(sums).encode()
    target = root / "dist" / f"{name}.zip"
    target.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for inner, content in files.items():
            entry = zipfile.ZipInfo(f"{name}/{inner}")  # undated, so that content alone counts
            entry.external_attr = (
                paths[inner].stat().st_mode if inner in paths else 0o100644
            ) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return target


if __name__ == "__main__":
    print(f"Wrote {release(ROOT)}")
