"""An export, the playground and the JavaScript package -> a folder that any web host can serve."""

import html
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seqling.errors import OutputError
from seqling.exporting.exporter import Exporter, checked_export
from seqling.modelfile import storage

MODEL = "model.onnx"
# The versions are those of js/package.json. Only these files of each package are needed.
PACKAGES = {
    "onnxruntime-web@1.31.1": ("dist/ort.wasm.bundle.min.mjs", "dist/ort-wasm-simd-threaded.wasm"),
    "@noble/hashes@2.0.1": ("blake2.js", "_blake.js", "_md.js", "_u64.js", "utils.js", "LICENSE"),
}
# An import map would do for a page, but not for a worker.
_IMPORTS = {
    b'from "seqling";': b'from "./seqling/index.js";',
    b'"onnxruntime-web/wasm"': b'"../onnxruntime-web/ort.wasm.bundle.min.js"',
    b'"@noble/hashes/blake2.js"': b'"../hashes/blake2.js"',
}
# The browser itself then refuses any request to another site.
_POLICY = "default-src 'self'; img-src data:; script-src 'self' 'wasm-unsafe-eval'"
_MARK = '<meta name="generator" content="seqling page">'
_PLAYGROUND = Path(__file__).parents[1] / "playground"
# Where the JavaScript package is in an installed wheel, and in a clone.
_LIBRARY_FOLDERS = (Path(__file__).parent / "library", Path(__file__).parents[3] / "js" / "src")


def _check_folder(folder: Path) -> None:
    index = folder / "index.html"
    is_earlier = index.is_file() and _MARK.encode() in index.read_bytes()
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file. With --page, give a folder.")
    # A new repository, or one that holds a host's settings, has only hidden files.
    if not is_earlier and any(folder.glob("[!.]*")):
        raise OutputError(f"{folder} has other files in it. Give a new or an empty folder.")


def write_site(exporter: Exporter, folder: Path, int8: bool, title: str) -> dict[str, Any]:
    _check_folder(folder)
    library = _library_folder()
    export, figures = checked_export(exporter, int8)
    files = {"index.html": _index(title).encode(), MODEL: export, ".nojekyll": b""}
    files |= {
        own.name: _linked(own) for own in [*_PLAYGROUND.glob("*.js"), *_PLAYGROUND.glob("*.css")]
    }
    files["models.js"] = files.pop("models-in-page.js")
    files |= {f"seqling/{own.relative_to(library)}": _linked(own) for own in library.rglob("*.js")}
    files |= _fetched()
    for name, content in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise storage.cannot_write(folder, error) from None
        storage.write_atomically(folder / name, content)
    return figures


def _library_folder() -> Path:
    for folder in _LIBRARY_FOLDERS:
        if (folder / "index.js").is_file():
            return folder
    raise OutputError(
        "This copy of seqling lacks its JavaScript files, so it cannot write a page. "
        "Install seqling again."
    )


def _linked(path: Path) -> bytes:
    content = path.read_bytes()
    for name, place in _IMPORTS.items():
        content = content.replace(name, place)
    return content


def _index(title: str) -> str:
    policy = f'<meta http-equiv="content-security-policy" content="{_POLICY}">'
    head = f"{_MARK}\n{policy}\n<title>{html.escape(title)}</title>"
    page = (_PLAYGROUND / "index.html").read_text(encoding="utf-8")
    return page.replace("<title>seqling playground</title>", head)


def _fetched() -> Iterator[tuple[str, bytes]]:
    """npm knows the user's registry, checks each download, and keeps it for the next time."""
    if not (npm := shutil.which("npm")):
        raise OutputError(
            "A page needs ONNX Runtime Web, which npm fetches. Install Node.js first."
        )
    with tempfile.TemporaryDirectory() as folder:
        command = [npm, "pack", "--json", "--prefer-offline", "--ignore-scripts", *PACKAGES]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            cause = next(iter(done.stderr.splitlines()), "")
            raise OutputError(f"npm could not fetch ONNX Runtime Web ({cause}). Check the network.")
        for packed, paths in zip(json.loads(done.stdout), PACKAGES.values(), strict=True):
            with tarfile.open(Path(folder) / packed["filename"]) as archive:
                for member in archive:
                    if member.name.removeprefix("package/") in paths and (
                        own := archive.extractfile(member)
                    ):
                        # Some hosts do not know that .mjs is JavaScript.
                        name = Path(member.name).name.replace(".mjs", ".js")
                        yield f"{Path(packed['name']).name}/{name}", own.read()
