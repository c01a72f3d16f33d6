"""A control plane that one test after another can use."""

import json
import subprocess
import time

from kube_addons.sandbox._control_plane import ControlPlane

from .rig import eventually
from .terraform import LEAN_GO

NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")
# The most that etcd takes in one transaction.
BATCH = 128


class SharedControlPlane(ControlPlane):
    def __init__(self, toolchain, folder, cleanup):
        super().__init__(toolchain, folder, cleanup)
        for name in NAMESPACES:
            self._await(f"/api/v1/namespaces/{name}/serviceaccounts/default")
            self._await(f"/api/v1/namespaces/{name}/configmaps/kube-root-ca.crt")
        self._own_keys = self._keys()

    def outage(self):
        raise AssertionError("Controllers are slow to recover from an outage; mark this test own_control_plane.")

    def reset(self):
        """Deletes straight from etcd, since the API would wait for finalizers that no controller clears."""
        try:
            eventually(self._stays_empty)
        except AssertionError:
            raise AssertionError(f"These keep coming back: {sorted(self._keys() - self._own_keys)}") from None
        assert {key for key in self._own_keys - self._keys() if "/events/" not in key} == set()
        # The API server appends, so its next record starts the file.
        self._audit_log.write_text("")

    def _start(self, program, *arguments):
        self._environment |= LEAN_GO
        super()._start(program, *arguments)

    def _stays_empty(self):
        # Namespaces go first, so that no controller can make anything in them again.
        added = sorted(self._keys() - self._own_keys, key=lambda key: not key.startswith("/registry/namespaces/"))
        for start in range(0, len(added), BATCH):
            deletions = "".join(f"del {json.dumps(key)}\n" for key in added[start : start + BATCH])
            self._etcdctl("txn", input=f"\n{deletions}\n\n")
        time.sleep(0.2)
        return self._keys() <= self._own_keys

    def _keys(self):
        return set(self._etcdctl("get", "/registry/", "--prefix", "--keys-only").splitlines()) - {""}

    def _etcdctl(self, *arguments, input=""):
        command = [self._toolchain.root / "conda/bin/etcdctl", "--endpoints=unix://etcd:1", *arguments]
        return subprocess.check_output(command, cwd=self._folder, env={}, input=input, text=True)
