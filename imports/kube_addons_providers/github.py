"""The modules of the prebuilt github provider that the library uses."""

from typing import TYPE_CHECKING

from ._choice import IS_CDKTN
from ._lazy import register

if TYPE_CHECKING or not IS_CDKTN:
    register("cdktf_cdktf_provider_github")
    from cdktf_cdktf_provider_github.branch import Branch
    from cdktf_cdktf_provider_github.branch_default import BranchDefault
    from cdktf_cdktf_provider_github.provider import GithubProvider
    from cdktf_cdktf_provider_github.repository import Repository
    from cdktf_cdktf_provider_github.repository_deploy_key import RepositoryDeployKey
    from cdktf_cdktf_provider_github.repository_file import RepositoryFile
else:
    register("cdktn_provider_github")
    from cdktn_provider_github.branch import Branch
    from cdktn_provider_github.branch_default import BranchDefault
    from cdktn_provider_github.provider import GithubProvider
    from cdktn_provider_github.repository import Repository
    from cdktn_provider_github.repository_deploy_key import RepositoryDeployKey
    from cdktn_provider_github.repository_file import RepositoryFile

__all__ = [
    "Branch",
    "BranchDefault",
    "GithubProvider",
    "Repository",
    "RepositoryDeployKey",
    "RepositoryFile",
]
