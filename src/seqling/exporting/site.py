"""Writes a static web site that holds an export, the playground and the JavaScript package."""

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
from seqling.modelfile.locks import cannot_write

_MODEL_FILE = "model.onnx"
# The versions are those of js/package.json. Only these files of each package are needed.
PACKAGES = {
    "onnxruntime-web@1.31.1": ("dist/ort.wasm.bundle.min.mjs", "dist/ort-wasm-simd-threaded.wasm"),
    "@noble/hashes@2.0.1": ("blake2.js", "_blake.js", "_md.js", "_u64.js", "utils.js", "LICENSE"),
}
# Imports by package name become imports by path. An import map would do for a page, but not for a
# worker.
_RELATIVE_IMPORTS = {
    b'from "seqling";': b'from "./seqling/index.js";',
    b'from "seqling/splice";': b'from "./seqling/words/splice.js";',
    b'"onnxruntime-web/wasm"': b'"../onnxruntime-web/ort.wasm.bundle.min.js"',
    b'"@noble/hashes/blake2.js"': b'"../hashes/blake2.js"',
}
# With this, the browser itself refuses any request to another site.
_SECURITY_POLICY = "default-src 'self'; img-src data:; script-src 'self' 'wasm-unsafe-eval'"
# Marks a folder as an earlier site, which a new one may replace.
_GENERATOR_TAG = '<meta name="generator" content="seqling page">'
_PLAYGROUND = Path(__file__).parents[1] / "playground"
# Where the JavaScript package is in an installed wheel, and in a clone.
_LIBRARY_FOLDERS = (Path(__file__).parent / "library", Path(__file__).parents[3] / "js" / "src")


def write_site(exporter: Exporter, folder: Path, int8: bool, title: str) -> dict[str, Any]:
    """Write a site in which a browser runs the model, and return the export's figures."""
    _check_folder(folder)
    library = _library_folder()
    export, figures = checked_export(exporter, int8)
    files = {
        "index.html": _index_page(title).encode(),
        _MODEL_FILE: export,
        ".nojekyll": b"",  # Or GitHub Pages would leave out files whose names start with "_".
    }
    files |= playground_files()
    # The playground then runs the model in the page, and asks no server.
    files["models.js"] = files.pop("models-in-page.js")
    for path in library.rglob("*.js"):
        files[f"seqling/{path.relative_to(library)}"] = _read_with_relative_imports(path)
    files.update(_fetch_packages())

    for name, content in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise cannot_write(folder, error) from None
        storage.write_atomically(folder / name, content)
    return figures


def playground_files() -> dict[str, bytes]:
    """Return the playground's scripts and styles by path, with the one that they import."""
    paths = [*_PLAYGROUND.glob("*.js"), *_PLAYGROUND.glob("*.css")]
    files = {path.name: _read_with_relative_imports(path) for path in paths}
    return files | {"seqling/words/splice.js": (_library_folder() / "words/splice.js").read_bytes()}


def _check_folder(folder: Path) -> None:
    """Refuse a folder that holds anything but an earlier site or hidden files."""
    index = folder / "index.html"
    is_earlier_site = index.is_file() and _GENERATOR_TAG.encode() in index.read_bytes()
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file. With --page, give a folder.")
    # A new repository, or one that holds a host's settings, has only hidden files.
    if not is_earlier_site and any(folder.glob("[!.]*")):
        raise OutputError(f"{folder} has other files in it. Give a new or an empty folder.")


def _library_folder() -> Path:
    for folder in _LIBRARY_FOLDERS:
        if (folder / "index.js").is_file():
            return folder
    raise OutputError(
        "This copy of seqling lacks its JavaScript files, so it cannot make a page. "
        "Install seqling again."
    )


def _read_with_relative_imports(path: Path) -> bytes:
    content = path.read_bytes()
    for by_name, by_path in _RELATIVE_IMPORTS.items():
        content = content.replace(by_name, by_path)
    return content


def _index_page(title: str) -> str:
    """Return the playground's HTML, with this title and a security policy."""
    policy = f'<meta http-equiv="content-security-policy" content="{_SECURITY_POLICY}">'
    head = f"{_GENERATOR_TAG}\n{policy}\n<title>{html.escape(title)}</title>"
    page = (_PLAYGROUND / "index.html").read_text(encoding="utf-8")
    return page.replace("<title>seqling playground</title>", head)


def _fetch_packages() -> Iterator[tuple[str, bytes]]:
    """Download `PACKAGES`, and yield each needed file's path in the site with its content.

    npm does the work, since it knows the user's registry, checks each download, and caches it.
    """
    npm = shutil.which("npm")
    if not npm:
        raise OutputError(
            "A page needs ONNX Runtime Web, which npm fetches. Install Node.js first."
        )
    with tempfile.TemporaryDirectory() as folder:
        command = [npm, "pack", "--json", "--prefer-offline", "--ignore-scripts", *PACKAGES]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if result.returncode:
            cause = result.stderr.partition("\n")[0]
            raise OutputError(f"npm could not fetch ONNX Runtime Web ({cause}). Check the network.")
        for package, needed in zip(json.loads(result.stdout), PACKAGES.values(), strict=True):
            package_folder = Path(package["name"]).name  # Without a scope such as "@noble/".
            for name, content in _read_archive(Path(folder) / package["filename"], needed):
                # Some hosts do not know that .mjs is JavaScript.
                yield f"{package_folder}/{name.replace('.mjs', '.js')}", content


def _read_archive(path: Path, needed: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    """Yield the name, without its folder, and the content of each needed file of an npm archive."""
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.removeprefix("package/") not in needed:
                continue
            if file := archive.extractfile(member):
                yield Path(member.name).name, file.read()
