"""Reports an app's files and images to ``kube-addons vendor``, in comments that only that command's synth adds."""

import json
import os
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from kube_addons_providers.framework import App

from .._objects.files.lock import COMMAND, sha256_of
from .._objects.files.vendoring import COMMENT, vendoring
from .._options.errors import ConfigError
from .._options.tokens import with_stand_ins
from .owner import Owner


def project_of(owner: Owner) -> Path:
    """Returns the folder of ``cdktf.json``. It is looked for above the working directory, and then above the script."""
    if settings := owner.node.try_get_context("cdktfJsonPath"):
        return Path(settings).resolve().parent
    folders = (Path.cwd(), *Path.cwd().parents, *Path(sys.argv[0]).resolve().parents)
    return next((folder for folder in folders if (folder / "cdktf.json").is_file()), Path.cwd())


def announce(owner: Owner) -> None:
    """Marks the stack, so that the command can tell an app that needs no file from one that it has not reached."""
    if not vendoring():
        return
    if App.of(owner.construct).outdir != os.environ.get("CDKTF_OUTDIR"):
        raise ConfigError(f"`{COMMAND}` would overwrite the app's outdir; set it as `output` in cdktf.json instead.")
    owner.stack.add_override(f"//.{COMMENT}.project", str(project_of(owner)))


def tell(owner: Owner, topic: str, facts: Mapping[str, object]) -> None:
    if vendoring():
        # The facts are in hexadecimal, since CDKTF would drop each None and interpret each dollar sign.
        text = json.dumps(facts).encode()
        owner.stack.add_override(f"//.{COMMENT}.{topic}.{sha256_of(text)}", text.hex())


def tell_of_images(owner: Owner, images: Collection[str]) -> None:
    if images:
        tell(owner, "images", {"images": [with_stand_ins(image) for image in images]})
