"""Writing files: each is replaced only when complete, and never in place of an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from refimpl.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` if the block ends without an error."""
    check_outputs([path])
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
            scratch = Path(folder, target.name)
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot be written or are one of the `inputs`."""
    sources = [source for source in inputs if source.exists()]
    for output in outputs:
        if output.exists() and not output.is_file():
            raise InputError(f"{output}: is not a regular file, so it cannot be replaced")
        target = output.resolve()
        if target.exists() and any(target.samefile(source) for source in sources):
            raise InputError(f"{output}: is an input, and would be overwritten; choose another output")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{output}: cannot be written: {folder} is not a writable folder")
