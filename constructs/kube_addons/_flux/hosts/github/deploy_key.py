"""Takes back a deploy key that GitHub accepted and the state never recorded. GitHub refuses a key twice."""

from kube_addons_providers._base import reference
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.framework import ITerraformDependable, TerraformProvider
from kube_addons_providers.github_lookups import DataDeployKeys, DataRepository

from ...._options.tokens import is_token
from ...._terraform.site import Site
from ...._terraform.templates import interpolate, template


def import_if_lost(
    site: Site,
    provider: TerraformProvider,
    *,
    repository: str,
    public_key: str,
    title: str,
    after: list[ITerraformDependable],
) -> TerraformData:
    """Returns the record of an attempt, which the deploy key must come after.

    An import needs the key and title at plan time, and Terraform cannot ask whether a value is known. But a
    record whose time is not this plan's was neither made nor replaced by it, so its triggers are known.
    """
    attempt = site.declare(
        TerraformData,
        "deploy_key_attempt",
        depends_on=after,
        # With a count, a refresh before the first apply reads an empty list and not an unknown value.
        count=1,
        input=interpolate("plantimestamp()"),
        triggers_replace=[template(value) for value in (repository, public_key, title if is_token(title) else "")],
        lifecycle={"ignore_changes": ["input"]},
    )
    earlier = f"length(setsubtract(terraform_data.{site.name_of('deploy_key_attempt')}[*].input, [plantimestamp()]))"
    name = site.undeferred(repository)
    # Listing the keys of a repository that is gone would fail the plan that makes it again.
    site.declare(DataRepository, "keyed", provider=provider, count=interpolate(earlier), name=name)
    exists = f"length(compact(data.github_repository.{site.name_of('keyed')}[*].full_name))"
    site.declare(DataDeployKeys, "listed", provider=provider, count=interpolate(exists), repository=name)
    listed = f"flatten(data.github_repository_deploy_keys.{site.name_of('listed')}[*].keys)"
    # With another title, the key is that of a cluster which shares it.
    is_ours = f"found.key == trimspace({site.expression(public_key)}) && found.title == {site.expression(title)}"
    site.blocks.imports.append(
        {
            "for_each": interpolate(f"toset([for found in {listed} : tostring(found.id) if {is_ours}])"),
            "to": f"github_repository_deploy_key.{site.name_of('deploy_key')}",
            "id": f"{name}:{interpolate('each.key')}",
            "provider": reference(provider),
        }
    )
    return attempt
