"""Runs probes in the subject's interpreter: `python worker.py MODULE[:FACTORY] [ARGUMENT ...]`.

This file needs NumPy and nothing else of this project. docs/formats.md describes the protocol.
"""

import base64
import importlib
import json
import math
import os
import queue
import re
import sys
import threading
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

LARGEST_LISTED = 4096  # bigger arrays travel as bytes
NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def encode(value: Any) -> Any:
    """`value` as strict JSON, with every bit of every number."""
    if isinstance(value, dict):
        return {str(key): encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, bytes | bytearray):
        return {"$": "bytes", "base64": base64.b64encode(value).decode()}
    if isinstance(value, np.ndarray):
        return _encode_array(value) if value.dtype.kind in "biuf" else encode(value.tolist())
    if isinstance(value, np.generic):
        return encode(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return {"$": "float", "value": NOT_FINITE[repr(value)]}
    return value


def _encode_array(array: np.ndarray) -> dict[str, Any]:
    head = {"$": array.dtype.name, "shape": list(array.shape)}
    if array.size > LARGEST_LISTED:
        return encode(array.astype(array.dtype.newbyteorder("<")).tobytes()) | head
    return head | {"values": [x if math.isfinite(x) else NOT_FINITE[repr(x)] for x in array.ravel().tolist()]}


def _decode_object(item: dict[str, Any]) -> Any:
    kind = item.get("$")
    if kind is None:
        return item
    if kind == "float":
        return float(item["value"])
    if "values" in item:
        values = [float(x) if isinstance(x, str) else x for x in item["values"]]
        return np.array(values, kind).reshape(item["shape"])
    raw = bytearray(base64.b64decode(item["base64"]))
    if kind == "bytes":
        return raw
    return np.frombuffer(raw, np.dtype(kind).newbyteorder("<")).reshape(item["shape"])


def dumps(value: Any) -> str:
    return json.dumps(encode(value), separators=(",", ":"))


def loads(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_decode_object)


def answer(probe: Callable[..., Any], library: Any, inputs: dict[str, Any]) -> str:
    unsupported: Any = (ImportError, NotImplementedError, *getattr(library, "UNSUPPORTED", ()))
    try:
        return dumps({"result": probe(library, **inputs)})
    except unsupported as error:
        return dumps({"unsupported": str(error)})
    except Exception as error:
        message = re.sub(r"\[\d\d:\d\d:\d\d] |Stack trace:.*", "", str(error), flags=re.DOTALL)
        return dumps({"refused": f"{type(error).__name__}: {message.strip()}"})


def _read_until_closed(lines: Iterable[bytes], requests: "queue.Queue[bytes]") -> None:
    for line in lines:
        requests.put(line)
    os._exit(0)  # the parent is gone, so stop even in the middle of a probe


def serve(target: str, *arguments: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the library prints must stay out of the replies
    requests: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_read_until_closed, args=(open(0, "rb"), requests), daemon=True).start()  # noqa: SIM115
    module, _, factory = target.partition(":")
    library = importlib.import_module(module)
    if factory:
        library = getattr(library, factory)(*arguments)
    probes: dict[str, Any] = {}
    while True:
        request = loads(requests.get())
        name = request["probe"]
        if "source" in request:
            namespace: dict[str, Any] = {}
            exec(request["source"], namespace)
            probes[name] = namespace[name.rpartition(".")[2]]
        print(answer(probes[name], library, request["inputs"]), file=replies, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
