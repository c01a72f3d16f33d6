"""Writes the write-only values into Secrets that the engine has applied.

The kubectl provider has no write-only argument. ``kubernetes_secret_v1`` has one, but takes over a Secret only by an
import, which leaves its data in the state for good. A ``helm_release`` has one, and patches what is there unread.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast

from kube_addons_providers.elements import Element
from kube_addons_providers.framework import TerraformAsset, TerraformStack
from kube_addons_providers.helm_write_only import Release

from ..._options.write_only import WriteOnly
from ..._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, fn, literal, string
from ..._terraform.memory import NOW, remembered
from ..._terraform.site import bare_reference, reference
from ..._terraform.templates import Template, template
from ..._terraform.versions import require_write_only
from ..addon_site import AddonSite
from ..stubs import those
from .split import Withheld

_CHART_ID = "kube-addons-write-only"


def write_secrets(site: AddonSite, id: str, secrets: Mapping[str, Withheld], facts: Expr, applier: Element) -> Element:
    """``secrets`` is by identity."""
    if site.enabled:
        require_write_only(site.stack)
    # These are apart from the values, since all that reads an ephemeral value is ephemeral too.
    inputs = site.local(f"{id}_write_inputs", {template(key): _inputs(site, item) for key, item in secrets.items()})
    values = site.local(f"{id}_write_only", {template(key): _values(site, item) for key, item in secrets.items()})
    meant = those(facts, lambda fact: fn.contains(fn.keys(inputs), fact.attr("id")))
    identity, name = EACH_VALUE.attr("id"), fn.regex("[^/]+$", EACH_KEY)

    # The provider sends the values only with a higher revision. So the revision is the time of the last change.
    written = remembered(NOW, for_each=meant, until_changed=[inputs.at(identity), _of(applier).attr("uid")])
    # Each apply of the Secret puts its placeholders back.
    reapplied = template(bare_reference(applier), "[each.key]")
    written = replace(written, lifecycle={"ignore_changes": ["input"], "replace_triggered_by": [reapplied]})
    record = site.declare(f"{id}_written", written)
    site.helpers.add(f"{id}_written")
    # Base64 has none of the commas and backslashes that Helm would read as syntax.
    data = fn.base64encode(fn.jsonencode(values.at(identity)))
    release = Release(
        for_each=meant,
        name=string("write-only-", fn.substr(fn.sha256(name), 0, 10)),
        namespace=fn.coalesce(EACH_VALUE.attr("namespace"), "default"),
        chart=_chart(site.stack),
        values=[fn.jsonencode({"name": name, "otherKeys": inputs.at(identity).attr("other_keys")})],
        set_wo=literal([{"name": "data", "type": "string", "value": data}]),
        set_wo_revision=fn.tonumber(fn.formatdate("YYYYMMDDhhmmss", _of(record).attr("input"))),
        take_ownership=True,
        # Takes over a release that the state has lost.
        upgrade_install=True,
        max_history=1,
        wait=False,
    )
    return site.declare(f"{id}_writer", release, provider=site.cluster.writer_provider(), depends_on=[applier])


def _of(element: Element) -> Expr:
    return reference(element).at(EACH_KEY)


def _inputs(site: AddonSite, secret: Withheld) -> Expr:
    """All that Terraform may keep of what goes into the values. A change of it has them written again."""
    by_key = [
        [site.hold(cast(WriteOnly, item.text).revision), *map(site.expression, item.more)]
        for item in secret.values.values()
    ]
    other_keys = list(map(site.expression, secret.other_keys))
    return literal({"values": fn.zipmap(list(secret.values), by_key), "other_keys": other_keys})


def _values(site: AddonSite, secret: Withheld) -> Expr:
    encoded = [
        item.derive(*map(site.expression, (cast(WriteOnly, item.text).value, *item.more)))
        for item in secret.values.values()
    ]
    return fn.zipmap(list(secret.values), encoded)


def _chart(stack: TerraformStack) -> Template:
    """CDKTF copies it beside ``cdk.tf.json``. With a fixed hash its path never changes."""
    asset = stack.node.try_find_child(_CHART_ID) or TerraformAsset(
        stack, _CHART_ID, path=str(Path(__file__).with_name("chart")), asset_hash="chart"
    )
    return template(cast(TerraformAsset, asset).path)
