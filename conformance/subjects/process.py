"""The near end of the line protocol: a worker process that is restarted when it dies."""

import contextlib
import os
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from typing import Any, Self

from conformance import results
from conformance.probes import Probe, build, probe_name, probe_source
from conformance.subjects.worker import dumps, loads
from refimpl.errors import InputError
from refimpl.releases import release_of


class Refused(Exception):
    """The subject answered with an error."""


class Unsupported(Exception):
    """The subject lacks something that the probe needs, such as pandas."""


class Crashed(Exception):
    """The subject died, ran out of time or broke the protocol."""


class Subject:
    def __init__(self, command: Sequence[str], time_limit: float | None = 300) -> None:
        self.command, self.time_limit = list(command), time_limit
        self._process: subprocess.Popen[bytes] | None = None
        try:
            described = self.run(build.describe)
            self.release = release_of(described["release"])
        except (OSError, Refused, Crashed, Unsupported, InputError) as error:
            self.close()
            raise InputError(f"{command[0]} cannot run the subject: {error}") from None
        self.implementation: str = described["name"]
        self.name = f"{self.implementation} {described['release']}"
        self.environment: results.Json = described["environment"]

    def describe(self) -> results.Subject:
        unknown = "This release is not in the table, so it is held to the behaviour of the one before it."
        notes = [] if self.release.known else [unknown]
        return results.Subject(self.name, str(self.release), self.environment, notes)

    def run(self, probe: Probe, /, **inputs: Any) -> dict[str, Any]:
        process = self._process or self._start()
        request = {"probe": probe_name(probe), "inputs": inputs}
        line = dumps(request if probe in self._sent else request | {"source": probe_source(probe)})
        self._sent.add(probe)
        reply = self._exchange(process, line)
        if "result" in reply:
            return reply["result"]
        raise Unsupported(reply["unsupported"]) if "unsupported" in reply else Refused(reply["refused"])

    def _start(self) -> subprocess.Popen[bytes]:
        self._sent: set[Probe] = set()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # In a session of its own the worker misses Ctrl-C, and ends quietly when its input closes.
        self._process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={"OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive", **os.environ},
            start_new_session=True,
        )
        return self._process

    def _exchange(self, process: subprocess.Popen[bytes], line: str) -> dict[str, Any]:
        assert process.stdin and process.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            process.kill()

        timer = threading.Timer(self.time_limit or threading.TIMEOUT_MAX, give_up)
        timer.daemon = True
        timer.start()
        answer = b""
        try:
            process.stdin.write(line.encode() + b"\n")
            process.stdin.flush()
            reply = loads(answer := process.stdout.readline())
            if not isinstance(reply, dict) or not reply.keys() & {"result", "refused", "unsupported"}:
                raise ValueError("not a reply")
            return reply
        except (OSError, ValueError):
            self._log.seek(0)
            last_words = self._log.read()[-2000:].decode(errors="replace").strip().rpartition("\n")[2]
            self.close()
            if late.is_set():
                raise Crashed(f"gave no answer within {self.time_limit} s") from None
            if answer:
                raise Crashed(f"broke the protocol with {answer.decode(errors='replace')!r:.200}") from None
            raise Crashed(f"ended with status {process.returncode}. {last_words}".strip()) from None
        except BaseException:
            self.close()  # its reply would be taken for that of the next request
            raise
        finally:
            timer.cancel()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=1)
            process.kill()
            process.wait()
            self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
