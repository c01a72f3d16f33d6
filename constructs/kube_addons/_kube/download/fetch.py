"""Terraform expressions that download a manifest and split it into objects at plan time.

Only each document's header is decoded. That is far faster than ``yamldecode`` of a large CRD, and it
leaves the values to the provider, which reads YAML as kubectl does.
"""

from collections.abc import Mapping

from kube_addons_providers.google import DataStorageObjectContent, GoogleProvider
from kube_addons_providers.http import DataHttp, HttpProvider

from ..._options import checks
from ..._terraform.templates import condition, interpolate, quote, template
from ..addon import AddonSite
from ..source import RemoteSource, UrlSource
from ..yaml.reader import MAX_BYTES
from .limits import decoded, limit_conditions

COMPONENT_LABEL = "app.kubernetes.io/component"

# Each pattern starts with a literal, which lets Go's regexp skip ahead.
_MARKER = quote(r"/\n(?:---|\.\.\.)(?:[ \t]|(?m:$))/")
_CONTENT = quote(r"\n[ \t]*[^\s#%]")
_NULL = quote(r"^\s*(?:null|~)\s*$")
_HEADER = quote(r"\n(?:apiVersion|kind|metadata):.*(?:\n(?:[ \t#].*)?(?m:$))*")
_ANNOTATIONS = r"(\nmetadata:[ \t]*\n(?: .*\n)*? +annotations:[ \t]*\n)( +)([^\s#])"
_NO_ANNOTATIONS = quote(r"/(\nmetadata:[ \t]*\n(?: .*\n)*?) +annotations:[ \t]*(?:\{\}|null|~)?[ \t]*(?:#.*)?\n/")
_METADATA = r"(\nmetadata:[ \t]*\n)( +)([^\s#])"

_IDENTITY = (
    '{key = join("/", compact([length(split("/", head.apiVersion)) > 1 ? split("/", head.apiVersion)[0] : "core", '
    'coalesce(head.kind), try(head.metadata.namespace == "default" ? "" : head.metadata.namespace, ""), '
    f'coalesce(head.metadata.name)])), component = try(head.metadata.labels["{COMPONENT_LABEL}"], ""), '
    "annotated = try(length(head.metadata.annotations) > 0, false)}"
)


def download(site: AddonSite, id: str, source: RemoteSource) -> tuple[str, str, list[dict[str, str]]]:
    """A local that lists ``{key, component, body}``, a template naming the file, and checks of the list."""
    name, body = _read(site, f"{id}_file", source)
    text = f'format("\\n%s\\n", trimsuffix(replace({body}, "\\r\\n", "\\n"), "\\n"))'
    text = f'replace({text}, "\\n\\ufeff", "\\n")'
    bodies = f'split("\\u0000", replace({text}, {_MARKER}, "\\n\\u0000\\n"))'
    header, whole = (
        f"[for head in [{decoded(part)}] : {_IDENTITY}][0]" for part in (f'join("", regexall({_HEADER}, body))', "body")
    )
    identity = f'try({header}, {whole}, {{key = "", component = "", annotated = true}})'
    has_content = f"can(regex({_CONTENT}, body)) && !can(regex({_NULL}, body))"
    found = f"[for body in {bodies} : merge({identity}, {{body = body}}) if {has_content}]"
    # So that with_annotations can tell by the key alone whether there are any.
    tidy = f'item.annotated ? item.body : replace(item.body, {_NO_ANNOTATIONS}, "$1")'
    documents = site.local(f"{id}_documents", interpolate(f"[for item in {found} : merge(item, {{body = {tidy}}})]"))
    keys = f"[for document in {documents} : document.key]"
    repeated = f"[for key, all in {{for key in {keys} : key => key...}} : key if length(all) > 1]"
    return (
        documents,
        name,
        [
            *limit_conditions(site, id, documents, name),
            condition(
                f'!contains({keys}, "")',
                f'Document ${{try(index({keys}, "") + 1, 0)}} of {name} is broken YAML, is a List, or lacks '
                "apiVersion, kind or metadata.name. Download the file and use ManifestSource.file.",
            ),
            condition(
                f"length(compact({repeated})) == 0",
                f'{name} defines ${{join(", ", compact({repeated}))}} twice.',
            ),
        ],
    )


def _read(site: AddonSite, id: str, source: RemoteSource) -> tuple[str, str]:
    """The file's name and content. Neither data source has a depends_on, which would defer it past the plan."""
    if source.sha256 is not None:
        checks.matches("sha256", source.sha256, r"[0-9a-fA-F]{64}", "64 hexadecimal digits")
    if isinstance(source, UrlSource):
        checks.url("the manifest URL", source.address, "https", "http")
        name = site.mirrored(source.address)
        found = condition("self.status_code == 200", f"{name} answered HTTP ${{self.status_code}}.")
        utf8 = condition(
            _of_file('!can(regex("^(?://4|/v8|//5|/v/)", file.response_body_base64))'),
            f"{name} is UTF-16. Publish it as UTF-8, or download it and use ManifestSource.file.",
        )
        small = condition(
            _of_file(f'try(file.response_headers["Content-Length"] <= {MAX_BYTES}, true)'),
            f"{name} is past the limit of {MAX_BYTES // 2**20} MB.",
        )
        site.declare(
            DataHttp,
            id,
            provider=site.provider(HttpProvider),
            url=name,
            request_timeout_ms=120_000,
            retry={"attempts": 2},
            lifecycle={"postcondition": [found, utf8, small, *_content_checks(site, name, "response_body", source)]},
        )
        return name, f"data.http.{site.name_of(id)}.response_body"
    checks.matches("the manifest URI", source.address, r"gs://[^/\s]+/\S+", "a URI such as gs://bucket/file.yaml")
    name = template(source.address)
    parts = f'regex("^gs://([^/]+)/(.+)$", {site.expression(source.address)})'
    site.declare(
        DataStorageObjectContent,
        id,
        provider=site.cluster._google or site.provider(GoogleProvider),
        bucket=interpolate(f"{parts}[0]"),
        name=interpolate(f"{parts}[1]"),
        lifecycle={"postcondition": _content_checks(site, name, "content", source)},
    )
    return name, f"data.google_storage_bucket_object_content.{site.name_of(id)}.content"


def _of_file(expression: str) -> str:
    # A failed condition prints each attribute that it names, and this one is the whole file.
    return f"[for file in [self] : {expression}][0]"


def _content_checks(site: AddonSite, name: str, attribute: str, source: RemoteSource) -> list[dict[str, str]]:
    body = f"file.{attribute}"
    is_html = f'can(regex("^\\ufeff?\\\\s*<", {body}))'
    has_content = f'can(regex("(?m)^[ \\\\t]*(?:--- +)?(?:[^\\\\s#.\\ufeff-]|- )|^\\ufeff[^\\\\s#-]", {body}))'
    conditions = [
        condition(_of_file(f"!{is_html}"), f"{name} is an HTML page, not a manifest. Use the raw file's address."),
        condition(_of_file(has_content), f"{name} is empty."),
    ]
    if source.sha256 is not None:
        digest = _of_file(f"sha256({body})")
        conditions.append(
            condition(
                f"{digest} == lower({site.expression(source.sha256)})",
                f"{name} has the SHA-256 checksum {interpolate(digest)}, not {template(source.sha256)}.",
            )
        )
    return conditions


def with_annotations(body: str, annotations: Mapping[str, str]) -> str:
    """An expression that adds annotations to a YAML document in block style, and leaves any other as it is.

    Keys may hold interpolations; values are plain words.
    """
    if not annotations:
        return body

    def lines(indent: str) -> str:
        return "".join(f"$${{2}}{indent}{key}: {value}\\n" for key, value in annotations.items())

    extended = f'replace({body}, {quote(f"/{_ANNOTATIONS}/")}, "$${{1}}{lines("")}$${{2}}$${{3}}")'
    block = f"$${{2}}annotations:\\n{lines('  ')}"
    created = f'replace({body}, {quote(f"/{_METADATA}/")}, "$${{1}}{block}$${{2}}$${{3}}")'
    return f"(can(regex({quote(_ANNOTATIONS)}, {body})) ? {extended} : {created})"
