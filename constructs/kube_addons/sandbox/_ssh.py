"""Serves the stand-ins' repositories over real SSH, to their deploy keys alone."""

import asyncio
import os
import shlex
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ._repositories import Repositories
from ._repository import GIT_ENVIRONMENT, Repository

with warnings.catch_warnings():
    # asyncssh imports algorithms that cryptography has deprecated. None is used here.
    warnings.simplefilter("ignore")
    import asyncssh


def _line(key: asyncssh.SSHKey) -> str:
    return " ".join(key.export_public_key().decode().split()[:2])


class _Server(asyncssh.SSHServer):
    def __init__(self, host: Repositories) -> None:
        self._host = host

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn

    def public_key_auth_supported(self) -> bool:
        return True

    def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        # On GitLab, one key may serve several projects.
        grants = {
            repository.full_name.lower(): (repository, deploy_key["read_only"])
            for repository in list(self._host.repositories)
            for deploy_key in list(repository.deploy_keys.values())
            if username == "git" and deploy_key["key"].split()[:2] == _line(key).split()
        }
        self._connection.set_extra_info(grants=grants)
        return bool(grants)


def _granted(command: list[str], grants: Mapping[str, tuple[Repository, bool]]) -> Repository:
    if len(command) != 2 or command[0] not in ("git-upload-pack", "git-receive-pack"):
        raise PermissionError("This host provides no shell access.")
    if (name := command[1].strip("/").removesuffix(".git").lower()) not in grants:
        raise PermissionError("Repository not found.")
    repository, read_only = grants[name]
    if command[0] == "git-receive-pack" and (read_only or repository.settings["archived"]):
        raise PermissionError("The key you are authenticating with has been marked as read only.")
    return repository


async def _pump(reader: Any, writer: Any) -> None:
    with suppress(ConnectionError, asyncssh.Error):
        while chunk := await reader.read(65536):
            writer.write(chunk)
            await writer.drain()


async def _run_git(session: "asyncssh.SSHServerProcess[bytes]") -> None:
    command = shlex.split(session.command or "")
    try:
        repository = _granted(command, session.get_extra_info("grants"))
    except PermissionError as refusal:
        session.stderr.write(f"ERROR: {refusal}\n".encode())
        session.exit(1)
        return
    pipe = asyncio.subprocess.PIPE
    environment = {"PATH": os.environ.get("PATH", os.defpath), **GIT_ENVIRONMENT}
    git = await asyncio.create_subprocess_exec(
        "git",
        # Git refuses a push to a hidden branch.
        *(part for branch in repository.protected_branches for part in ("-c", f"receive.hideRefs=refs/heads/{branch}")),
        command[0].removeprefix("git-"),
        repository.path,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=environment,
    )

    async def feed() -> None:
        await _pump(session.stdin, git.stdin)
        if git.stdin:
            git.stdin.close()

    feeding = asyncio.create_task(feed())
    try:
        await asyncio.gather(_pump(git.stdout, session.stdout), _pump(git.stderr, session.stderr))
        session.exit(await git.wait())
    finally:
        feeding.cancel()
        if git.returncode is None:
            git.kill()
            await git.wait()


@contextmanager
def serving_ssh(host: Repositories) -> Iterator[tuple[str, str]]:
    """Serve on a free port, and give ``host:port`` with its line for known_hosts."""
    key = asyncssh.generate_private_key("ecdsa-sha2-nistp256")

    async def listen() -> asyncssh.SSHAcceptor:
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_factory=lambda: _Server(host),
            server_host_keys=[key],
            process_factory=_run_git,
            encoding=None,
            config=None,
            gss_host=None,
        )

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever, name="sandbox-ssh", daemon=True)
        thread.start()
        try:
            server = asyncio.run_coroutine_threadsafe(listen(), loop).result()
            try:
                yield f"127.0.0.1:{server.get_port()}", f"[127.0.0.1]:{server.get_port()} {_line(key)}"
            finally:
                loop.call_soon_threadsafe(server.close)
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
