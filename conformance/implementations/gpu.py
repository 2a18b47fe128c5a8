"""xgboost on a GPU. Without one it falls back to the CPU with a mere warning, so every model needs proof."""

from conformance.probes import gpu
from conformance.results import Json
from conformance.subjects import Crashed, Refused, Subject, Unsupported, open_xgboost
from refimpl.errors import InputError

TRIAL = {"x": [[0], [1]], "info": {"label": [0, 1]}, "params": {"tree_method": "hist"}}


def fall_back(seen: Json) -> str | None:
    """Why the model that the probe `gpu.train` saw does not count, if so."""
    if seen["device"].startswith("cuda") and all("gpu" in name for name in seen["updaters"] or [""]):
        return None
    return f"it fell back to the CPU (device {seen['device']}, updater {', '.join(seen['updaters'])})"


def open_gpu(python: str) -> Subject:
    subject = open_xgboost(python)
    try:
        built = subject.environment["build"].get("USE_CUDA")
        reason = fall_back(subject.run(gpu.train, **TRIAL)) if built else "it was built without CUDA"
    except (Refused, Crashed, Unsupported) as error:
        reason = str(error)
    if reason:
        subject.close()
        raise InputError(f"--device cuda: {subject.name} cannot train on a GPU here: {reason}")
    subject.name += " on cuda"
    return subject
