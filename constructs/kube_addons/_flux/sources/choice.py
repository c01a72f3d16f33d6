"""The one place that lists the sources."""

from ..._git.auth import GitAuth
from ..._git.hosts.choice import HOSTS, AnyGitRepository, host_of
from ..._options import checks
from ..._options.errors import located
from ..sync import FluxSync, check_sync
from .bucket import Bucket, BucketSource
from .git import GitSource
from .oci import OciRepository, OciSource
from .source import Source

AnyRepository = AnyGitRepository | OciRepository | Bucket


def source_of(repository: AnyRepository, auth: GitAuth | None, sync: FluxSync) -> Source:
    checks.instance("repository", repository, *HOSTS, OciRepository, Bucket)
    checks.instance("sync", sync, FluxSync)
    with located("sync"):
        check_sync(sync)
    if isinstance(repository, OciRepository):
        return OciSource(repository, auth, sync)
    if isinstance(repository, Bucket):
        return BucketSource(repository, auth, sync)
    return GitSource(host_of(repository), auth, sync)
