"""Runs `helm template` with no cluster, within fixed limits, and reads what it writes."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ..._options.errors import ConfigError
from ..files.helm import helm_program
from ..yaml.reader import MAX_BYTES
from .copies import NOTES
from .files import IN_ANY_CHART
from .lookups import Answers, serving
from .objects import ChartObject, objects_in

MAX_SECONDS = 30
MAX_MEMORY = 2 * 2**30

_KUBECONFIG = "kubeconfig"
_HEADER = re.compile(r"(?m)^---\n# Source: .*\n")
_IN_CRD_FOLDER = re.compile(rf"[^/]+/{IN_ANY_CHART}crds/")
# This Helm reads fewer schemas than the provider's, which checks the values again.
_UNREAD_SCHEMA = re.compile(r"failing loading|not valid against metaschema|invalid file url")


@dataclass(frozen=True)
class Request:
    chart: Path
    name: str
    namespace: str
    values: tuple[str, ...] = field(repr=False)
    """The YAML of each layer."""
    flags: tuple[str, ...]
    answers: Answers | None = None
    """What ``lookup`` finds."""


@dataclass(repr=False)
class Rendering:
    objects: list[ChartObject] = field(default_factory=list)
    """What the templates make, hooks included."""
    documents: int = 0
    """How many documents hold those objects, empty ones included."""
    crd_folders: list[ChartObject] = field(default_factory=list)
    """What the ``crds/`` folders hold."""
    crd_files: list[str] = field(default_factory=list)
    """The text of each file in those folders."""
    problem_in_crd_folders: str = ""
    """Why one of those files cannot be read. That matters only to whoever applies them."""
    notes: str = ""
    """Only a probe renders its notes."""


class HelmFailed(ConfigError):
    """The chart does not render with these values. The message is Helm's, and may quote a value."""


@lru_cache(maxsize=64)
def render(*requests: Request) -> Sequence[Rendering | HelmFailed]:
    """Renders each request, all at the same time. A request that stands twice is rendered twice."""
    program = helm_program()
    with ThreadPoolExecutor() as threads:
        outputs = list(threads.map(lambda request: _run(program, request), requests))
    return [
        output if isinstance(output, HelmFailed) else _read(output, request.namespace)
        for output, request in zip(outputs, requests, strict=True)
    ]


def _run(program: str, request: Request) -> dict[str, str] | HelmFailed:
    """Returns the text that Helm renders of each file of the chart."""
    with TemporaryDirectory(prefix="kube-addons-") as scratch:
        output, layers = Path(scratch, "out"), [Path(scratch, f"{index}.yaml") for index in range(len(request.values))]
        for file, text in zip(layers, request.values, strict=True):
            file.write_text(text, "utf-8")
        command = [
            *(program, "template", request.name, str(request.chart), f"--namespace={request.namespace}"),
            *("--skip-tests", "--include-crds", f"--output-dir={output}", *request.flags),
            *(f"--values={file.name}" for file in layers),
        ]
        with serving(request.answers, Path(scratch, _KUBECONFIG)) if request.answers else nullcontext():
            error = _error_of([*command, *["--dry-run=server"] * bool(request.answers)], scratch)
        if error is None:
            files = sorted(file for file in output.rglob("*") if file.is_file())
            if sum(file.stat().st_size for file in files) > MAX_BYTES:
                raise ConfigError(f"what its chart renders is past the limit of {MAX_BYTES // 2**20} MB.")
            return {file.relative_to(output).as_posix(): file.read_bytes().decode(errors="replace") for file in files}
    if _UNREAD_SCHEMA.search(error) and "--skip-schema-validation" not in request.flags:
        return _run(program, replace(request, flags=(*request.flags, "--skip-schema-validation")))
    return HelmFailed(error.partition("\n\nUse --debug flag")[0].split("Error: ", 1)[-1].strip())


def _error_of(command: Sequence[str], folder: str) -> str | None:
    # Helm's own variables could turn on its debug output, which prints the values, or point it at a cluster.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HELM_")}
    environment |= {"KUBECONFIG": str(Path(folder, _KUBECONFIG)), "HELM_PLUGINS": str(Path(folder, "none"))}
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        _limit_memory(process.pid)
        try:
            error = process.communicate(timeout=MAX_SECONDS)[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            raise ConfigError(f"its chart has not rendered within the limit of {MAX_SECONDS} seconds.") from None
        finally:
            process.kill()
    if re.search("(?m)^fatal error: .*(?:out of|cannot allocate) memory", error):
        raise ConfigError(f"to render its chart takes more than the limit of {MAX_MEMORY // 2**30} GB of memory.")
    return error if process.returncode else None


def _limit_memory(pid: int) -> None:
    if sys.platform == "linux":
        import resource

        # Helm may have ended already, or the user's own limit may be lower.
        with suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


def _read(output: dict[str, str], namespace: str) -> Rendering:
    rendering = Rendering()
    for source, text in output.items():
        if source.endswith(f"/{NOTES}"):
            rendering.notes += text
        elif _IN_CRD_FOLDER.match(source):
            rendering.crd_files.append(file := _HEADER.sub("", text, count=1))
            try:
                rendering.crd_folders += objects_in(file, source, namespace)
            except ConfigError as error:
                rendering.problem_in_crd_folders = str(error)
        else:
            documents = _HEADER.split(text)[1:]
            rendering.documents += len(documents)
            rendering.objects += (item for document in documents for item in objects_in(document, source, namespace))
    return rendering
