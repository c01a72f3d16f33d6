"""The same app on CDKTF and on CDK Terrain."""

import shutil

from .apps import APPS, PROJECT

OLDEST = PROJECT / ".venv/oldest"


def on_cdktn(name, folder):
    """A copy of one of the fixture apps, with its imports changed as a user would change them."""
    shutil.copytree(APPS.parent, folder)
    app = folder / "apps" / name
    app.write_text(
        app.read_text().replace("cdktf_cdktf_provider", "cdktn_provider").replace("from cdktf ", "from cdktn ")
    )
    return app
