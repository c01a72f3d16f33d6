"""Checks what the user adds to the cluster's folder against Flux, and writes it as Flux has to get it."""

from ..._apply.owner import Owner
from ..._gitops.folder import Folder
from ..._gitops.paths import OBJECTS_FILE
from ..._objects.objects import Object, annotations_of
from ..._objects.prune_marks import FLUX_PRUNE
from .appliers import Appliers
from .fit import check_files, check_object
from .pruning import kept_by_policy
from .substitution import Substitution


def prepare(owner: Owner, folder: Folder, appliers: Appliers, substitution: Substitution) -> None:
    def rewrite(file: str, item: Object) -> Object:
        applier, is_own = appliers.of(file), file == OBJECTS_FILE
        check_object(item, applier, is_kustomized=not is_own and folder.is_kustomized(file))
        if is_own:
            item = kept_by_policy(item, owner.removal)
        elif FLUX_PRUNE not in annotations_of(item):
            how = f"annotate it {FLUX_PRUNE}: disabled"
            item = folder.marked(file, item, kept_by_policy(item, owner.removal), how)
        return substitution.as_typed(item, applier)

    check_files(folder)
    folder.write(owner, rewrite)
