"""JSON and UBJSON, to and from bytes and files."""

import json
import os
import re
import struct
import uuid
from pathlib import Path
from typing import Any

from refimpl.errors import InputError

MAX_BYTES = 2**31
FOREIGN = {
    rb"\x80[\x02-\x05]": "a pickle, which is never opened; write the model with Booster.save_model",
    rb"binf|bs64|CONFIG-offset:|.{136}[\x00-\x40]\x00{7}[a-z]+:": "in the old binary format; save it as JSON",
    rb"PK\x03\x04|\x1f\x8b|BZh|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed; unpack it first",
    rb"\s*\Z": "empty",
}
# A container of nulls or booleans has a count but no bytes, so a tiny file could ask for all memory.
BODILESS = re.compile(rb"\$[ZTFN]#")


def read_file(path: str | os.PathLike[str]) -> bytes:
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise InputError(f"model: {path} is larger than the limit of {MAX_BYTES >> 30} GiB")
            return file.read()
    except OSError as error:
        raise InputError(f"model: cannot read {path}: {error.strerror}") from None


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    """An existing file is replaced only by a complete one."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        raise InputError(f"model: cannot write {path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()


def decoded(content: bytes) -> Any:
    """The document in `content`, whose first bytes tell the format."""
    binary = re.match(rb"\{[iUIlL#$]", content)
    for signature, what in FOREIGN.items():
        if not binary and re.match(signature, content, re.DOTALL):
            raise InputError(f"model: the file is {what}")
    try:
        return _from_ubjson(content) if binary else json.loads(content)
    except RecursionError:
        raise InputError("model: the file is nested too deeply to be a model") from None
    except (ValueError, MemoryError, OverflowError) as error:
        kind = "UBJSON" if binary else "JSON"
        raise InputError(f"model: the file is cut short, or is not {kind} ({error})") from None


def _from_ubjson(content: bytes) -> Any:
    import ubjson

    defused, suspects = BODILESS.subn(b"$?#", content)
    if suspects:
        ubjson.loadb(defused)  # fails unless those bytes were only part of some numbers
    return ubjson.loadb(content)


def encoded(document: Any, raw_format: str) -> bytes:
    if raw_format not in ("json", "ubj"):
        raise InputError(f"raw_format: {raw_format!r} is neither json nor ubj")
    if raw_format == "ubj":
        return _to_ubjson(document)
    # xgboost does not decode \u escapes.
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()


def _to_ubjson(value: Any) -> bytes:
    """xgboost reads only strings whose length takes 64 bits, which no UBJSON library writes."""
    if isinstance(value, dict):
        return b"{%b}" % b"".join(_to_ubjson(key)[1:] + _to_ubjson(value[key]) for key in sorted(value))
    if isinstance(value, list):
        return b"[#%b%b" % (_to_ubjson(len(value)), b"".join(map(_to_ubjson, value)))
    if isinstance(value, str):
        return b"S" + _to_ubjson(len(value.encode())) + value.encode()
    return struct.pack(">cf", b"d", value) if isinstance(value, float) else struct.pack(">cq", b"L", value)
