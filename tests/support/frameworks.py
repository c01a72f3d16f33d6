"""The same app on CDKTF and on CDK Terrain."""

from .apps import PROJECT

OLDEST = PROJECT / ".venv/oldest"


def for_cdktn(source):
    """An app's source, with its imports changed as a user would change them."""
    return source.replace("cdktf_cdktf_provider", "cdktn_provider").replace("from cdktf ", "from cdktn ")
