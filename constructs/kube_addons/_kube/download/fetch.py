"""The data sources that download a file, and the conditions that it is a manifest at all.

Neither has a ``depends_on``. That would put off the download until the apply, and the plan needs the objects' keys.
"""

from collections.abc import Mapping

from kube_addons_providers.arguments import Condition
from kube_addons_providers.google import DataStorageObjectContent, GoogleProvider
from kube_addons_providers.http import DataHttp, HttpProvider
from kube_addons_providers.values import Value

from ..._terraform.expressions import SELF, Expr, fn, let, matches, variable
from ..._terraform.site import reference
from ..._terraform.templates import condition, template
from ..addon_site import AddonSite
from ..source import RemoteSource, UrlSource
from ..upstream import mirrored
from ..yaml.reader import MAX_BYTES

# The two byte order marks of UTF-16, as they start a file in base64.
_UTF16 = "^(?://4|/v8|//5|/v/)"
_HTML = "^\ufeff?\\s*<"
# A line with more than a comment or a document marker.
_CONTENT = "(?m)^[ \\t]*(?:--- +)?(?:[^\\s#.\ufeff-]|- )|^\ufeff[^\\s#-]"

_PUBLIC_HEADERS = ("accept", "user-agent")

_FILE = variable("file")


def fetch(site: AddonSite, id: str, source: RemoteSource) -> tuple[Value, Expr]:
    """The file's name, for messages, and its content."""
    return (_from_url if isinstance(source, UrlSource) else _from_bucket)(site, id, source)


def _from_url(site: AddonSite, id: str, source: RemoteSource) -> tuple[Value, Expr]:
    url, status = mirrored(site, source.address), SELF.attr("status_code")
    is_small = fn.try_(_FILE.attr("response_headers").at("Content-Length").at_most(MAX_BYTES), True)
    conditions = [
        condition(status.equals(200), url, " answered HTTP ", status, "."),
        condition(
            _quietly(~matches(_UTF16, _FILE.attr("response_body_base64"))),
            url,
            " is UTF-16. Publish it as UTF-8, or download it and use ManifestSource.file.",
        ),
        condition(_quietly(is_small), url, f" is past the limit of {MAX_BYTES // 2**20} MB."),
        *_content_conditions(site, url, _FILE.attr("response_body"), source.sha256),
    ]
    request = DataHttp(
        url=url,
        request_headers=_hidden_headers(site, source.headers) or None,
        request_timeout_ms=120_000,
        retry={"attempts": 2},
        lifecycle={"postcondition": conditions},
    )
    return url, reference(site.declare(id, request, provider=site.provider(HttpProvider))).attr("response_body")


def _hidden_headers(site: AddonSite, headers: Mapping[str, str]) -> dict[str, Value]:
    for name, value in headers.items():
        if name.lower() not in _PUBLIC_HEADERS:
            site.warn_if_plain(f"the header {name}", value)
    return {name: fn.sensitive(site.expression(value)) for name, value in headers.items()}


def _from_bucket(site: AddonSite, id: str, source: RemoteSource) -> tuple[Value, Expr]:
    uri, parts = template(source.address), fn.regex("^gs://([^/]+)/(.+)$", site.expression(source.address))
    conditions = _content_conditions(site, uri, _FILE.attr("content"), source.sha256)
    request = DataStorageObjectContent(bucket=parts.at(0), name=parts.at(1), lifecycle={"postcondition": conditions})
    provider = site.cluster.google or site.provider(GoogleProvider)
    return uri, reference(site.declare(id, request, provider=provider)).attr("content")


def _content_conditions(site: AddonSite, file_name: Value, content: Expr, sha256: str | None) -> list[Condition]:
    is_html = matches(_HTML, content)
    conditions = [
        condition(_quietly(~is_html), file_name, " is an HTML page, not a manifest. Use the raw file's address."),
        condition(_quietly(matches(_CONTENT, content)), file_name, " is empty."),
    ]
    if sha256 is not None:
        digest = _quietly(fn.sha256(content))
        is_expected = digest.equals(fn.lower(site.expression(sha256)))
        conditions.append(condition(is_expected, file_name, " has the SHA-256 checksum ", digest, f", not {sha256}."))
    return conditions


def _quietly(about_file: Expr) -> Expr:
    """A failed condition prints each attribute of ``self`` that it names, even a whole file. A second name hides it."""
    return let(_FILE, SELF, about_file)
