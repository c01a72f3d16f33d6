"""Takes out of a stack what has no stand-in, and puts a value in each place that reads from it.

Nothing of such a block is run, and its provider or module is never installed.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..._stacks.references import ADDRESS, reached_from
from ..._stacks.stack import blocks
from ..._terraform.expressions import fn, string
from ..._terraform.naming import LISTING
from . import templates
from .placeholders import is_secret, placeholder
from .refusals import has_stand_in
from .report import Stub

_LOCAL = "kube_addons_stub_"
_STEP = re.compile(r"\.(?:[-\w]+|\*)|\[")
# A local that only stands for other blocks in a depends_on reads nothing of them.
_BARRIER = re.compile(r"\$\{length\(\[(?:(?:data\.)?[-\w]+\.[-\w]+(?:, |(?=\])))*\]\)\}")
_LISTS_OF_ADDRESSES = ("depends_on", "replace_triggered_by")


@dataclass
class Stubs:
    """Of one version of one stack."""

    given: Mapping[str, Any]
    """The user's values, by address."""
    outputs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By the address of a remote state, the outputs of the stack that was rehearsed for it."""
    used: set[str] = field(default_factory=set)
    """Of ``given``."""
    _bodies: dict[str, dict[str, Any]] = field(default_factory=dict)
    _locals: dict[str, Any] = field(default_factory=dict)
    _reads: dict[str, Stub] = field(default_factory=dict)
    """By the name of its local."""

    def put_into(self, configuration: dict[str, Any]) -> None:
        self._take_out(configuration)
        if not self._bodies:
            return
        for key in ("moved", "removed"):
            configuration[key] = [item for item in configuration.get(key, []) if not self._is_about_a_stub(item)]
        for key in configuration.keys() & {"resource", "data", "locals", "output", "provider"}:
            configuration[key] = self._rewritten(configuration[key])
        for addon in configuration.get("variable", {}).get(LISTING, {}).get("default", ()):
            addon["expects"] = self._rewritten(addon["expects"])
        configuration["locals"] = {**configuration.get("locals", {}), **self._locals}

    @property
    def report(self) -> list[Stub]:
        """Each value that the stack reads, and each block of which it reads nothing."""
        # A value that the user gave may be a secret.
        reads = [
            replace(stub, value=None) if stub.source == "given" else stub
            for stub in self._reads.values()
            # The library itself asks whether another stack's value is sensitive.
            if stub.source != "output" and "cross-stack-output-issensitive" not in stub.address
        ]
        read_from = {match[0] for stub in self._reads.values() if (match := ADDRESS.match(stub.address))}
        unread = [Stub(address, None, "unread") for address in self._bodies.keys() - read_from]
        return sorted([*reads, *unread], key=lambda stub: stub.address)

    def suspects(self, configuration: Mapping[str, Any], error: str) -> list[Stub]:
        """The placeholders that the error quotes, or else those that reach a block which it names."""
        guessed = {name: stub for name, stub in self._reads.items() if stub.source == "placeholder"}
        quoted = [stub for name, stub in guessed.items() if re.search(rf"{name}\b", error) or _is_quoted(stub, error)]
        named = [
            block.body
            for block in blocks(dict(configuration))
            if re.search(rf"{re.escape(block.address)}(?![-\w])", error)
        ]
        # Not through other resources, or every placeholder before the failed one would be a suspect.
        reached = reached_from([error.split(), named], {"locals": configuration.get("locals", {})})
        return quoted or [stub for name, stub in guessed.items() if f"local.{name}" in reached]

    def _take_out(self, configuration: dict[str, Any]) -> None:
        for block in list(blocks(configuration)):
            # One with a provisioner stays, and is refused.
            if not has_stand_in(block.mode, block.type) and not block.body.get("provisioner"):
                self._bodies[block.address] = configuration[block.mode][block.type].pop(block.name)
        for mode in configuration.keys() & {"resource", "data"}:
            configuration[mode] = {kind: named for kind, named in configuration[mode].items() if named}
        self._bodies |= {f"module.{name}": body for name, body in configuration.pop("module", {}).items()}

    def _is_about_a_stub(self, block: Mapping[str, Any]) -> bool:
        kinds = (str(block[side]).partition(".")[0] for side in ("from", "to") if side in block)
        return "provisioner" not in block and not all(has_stand_in("resource", kind) for kind in kinds)

    def _rewritten(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {
                self._rewritten(name): item if key == "//" else self._rewritten(item, name)
                for name, item in value.items()
            }
        if isinstance(value, list) and key in _LISTS_OF_ADDRESSES:
            return [item for item in value if not ((match := ADDRESS.search(str(item))) and match[0] in self._bodies)]
        if isinstance(value, list):
            return list(map(self._rewritten, value))
        return self._in_template(value) if isinstance(value, str) else value

    def _in_template(self, template: str) -> str:
        if not any(address in template for address in self._bodies):
            return template
        if _BARRIER.fullmatch(template):
            return ADDRESS.sub(lambda match: "0" if match[0] in self._bodies else match[0], template)
        pieces, position = [], 0
        for start, end, address in self._references(template):
            pieces += [template[position:start], self._read(address, template[start:end])]
            position = end
        return "".join(pieces) + template[position:]

    def _references(self, template: str) -> Iterator[tuple[int, int, str]]:
        """Where each starts, where its attributes and indexes end, and the block that it names."""
        code, position = templates.only_code(template), 0
        while match := ADDRESS.search(code, position):
            position = match.end()
            if match[0] in self._bodies:
                while step := _STEP.match(code, position):
                    position = _after_bracket(code, position) if step[0] == "[" else step.end()
                yield match.start(), position, match[0]

    def _read(self, address: str, path: str) -> str:
        """The expression that takes the place of one reference."""
        known = [prefix for prefix in self.given if re.match(rf"{re.escape(prefix)}(?![-\w])", path)]
        if known:
            self.used.add(prefix := max(known, key=len))
            return self._local(Stub(prefix, self.given[prefix], "given")) + self._in_code(path[len(prefix) :])
        if address in self.outputs:
            return self._local(Stub(address, {"outputs": self.outputs[address]}, "output")) + path[len(address) :]
        body = self._bodies[address]
        argument = body.get(path[len(address) + 1 :])
        # What the app itself has set is the best guess at what it reads back.
        if (
            isinstance(argument, str)
            and not body.keys() & {"count", "for_each"}
            and path.rpartition(".")[2] != "version"
        ):
            return self._local(Stub(path, None, "argument"), self._in_template(argument))
        return self._local(Stub(path, placeholder(path, address.rpartition(".")[2]), "placeholder"))

    def _in_code(self, code: str) -> str:
        return self._in_template("${" + code + "}")[2:-1]

    def _local(self, stub: Stub, template: str | None = None) -> str:
        name = next(
            (name for name, other in self._reads.items() if other.address == stub.address),
            f"{_LOCAL}{len(self._reads)}",
        )
        value = fn.jsondecode(string(json.dumps(stub.value)))
        self._reads[name] = stub
        self._locals[name] = template or (fn.sensitive(value) if is_secret(stub.address) else value).to_json()
        return f"local.{name}"


def without_stub_values(error: str) -> str:
    """Terraform prints each value that a failed expression reads, and one that the user gave may be a secret."""
    return re.sub(rf"(?m)^.*\blocal\.{_LOCAL}\d+\S* is .*\n", "", error)


def _after_bracket(code: str, position: int) -> int:
    depth = 0
    for bracket in re.compile(r"[\[\]]").finditer(code, position):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return bracket.end()
    return len(code)


def _is_quoted(stub: Stub, error: str) -> bool:
    return isinstance(stub.value, str) and len(stub.value) > len("{}") and stub.value in error
