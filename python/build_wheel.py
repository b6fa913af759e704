"""Packs the Python package and an assembled Stoker into a wheel: `build_wheel.py STOKER_FOLDER DESTINATION`.

It is also the build back end for pip and uv. It uses only the standard library, so that ./package needs nothing more.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import platform
import stat
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

PROJECT = Path(__file__).resolve().parent.parent
VERSION = ElementTree.parse(PROJECT / "pom.xml").findtext("{*}version")
TAG = f"py3-none-manylinux_2_28_{platform.machine()}"
INFO = f"stoker-{VERSION}.dist-info"

DESCRIPTIONS = {
    "METADATA": f"""\
Metadata-Version: 2.1
Name: stoker
Version: {VERSION}
Summary: A job runner that keeps GPUs busy
License: Apache-2.0
Requires-Python: >=3.9
Requires-Dist: cloudpickle>=2.0
""",
    "WHEEL": f"""\
Wheel-Version: 1.0
Generator: stoker
Root-Is-Purelib: false
Tag: {TAG}
""",
    "entry_points.txt": """\
[console_scripts]
stoker = stoker._command:main

[submitit]
executor = stoker._submitit:StokerExecutor
job_environment = stoker._submitit:StokerJobEnvironment
""",
}


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory(prefix="stoker-wheel-") as scratch:
        engine = Path(scratch, "stoker")
        subprocess.run([PROJECT / "scripts/assemble", engine], check=True)
        return pack(engine, Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"stoker-{VERSION}"
    archive = Path(sdist_directory, f"{name}.tar.gz").resolve()
    described = f"--add-virtual-file={name}/PKG-INFO:{DESCRIPTIONS['METADATA']}"
    subprocess.run(["git", "-C", PROJECT, "archive", f"--prefix={name}/", described, "-o", archive, "HEAD"], check=True)
    return archive.name


def pack(engine: Path, destination: Path) -> Path:
    wheel = destination / f"stoker-{VERSION}-{TAG}.whl"
    draft = wheel.with_suffix(".part")
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(draft, "w") as archive:
        for name, content, executable in _entries(engine):
            _add(archive, name, content, executable)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            rows.writerow([name, f"sha256={digest}", len(content)])
        rows.writerow([f"{INFO}/RECORD", "", ""])
        _add(archive, f"{INFO}/RECORD", record.getvalue().encode(), executable=False)
    return draft.replace(wheel)


def _entries(engine: Path) -> Iterator[tuple[str, bytes, bool]]:
    source = PROJECT / "python/src"
    for file in sorted([*source.rglob("*.py"), source / "stoker/py.typed"]):
        yield str(file.relative_to(source)), file.read_bytes(), False
    for file in sorted(filter(Path.is_file, engine.rglob("*"))):
        yield f"stoker/_engine/{file.relative_to(engine)}", file.read_bytes(), os.access(file, os.X_OK)
    yield f"{INFO}/LICENSE", (PROJECT / "LICENSE").read_bytes(), False
    for name, text in DESCRIPTIONS.items():
        yield f"{INFO}/{name}", text.encode(), False


def _add(archive: zipfile.ZipFile, name: str, content: bytes, executable: bool) -> None:
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFREG | (0o755 if executable else 0o644)) << 16
    archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    print(pack(Path(sys.argv[1]), Path(sys.argv[2])))
