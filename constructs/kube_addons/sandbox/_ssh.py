"""Serves the stand-in's repositories over real SSH, to their deploy keys alone."""

import asyncio
import os
import shlex
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from ._repository import GIT_ENVIRONMENT, Repository

with warnings.catch_warnings():
    # asyncssh imports algorithms that cryptography has deprecated. None is used here.
    warnings.simplefilter("ignore")
    import asyncssh

if TYPE_CHECKING:
    from ._git_host import GitHost


def _line(key: asyncssh.SSHKey) -> str:
    return " ".join(key.export_public_key().decode().split()[:2])


class _Server(asyncssh.SSHServer):
    def __init__(self, host: "GitHost") -> None:
        self._host = host

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn

    def public_key_auth_supported(self) -> bool:
        return True

    def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        for repository in self._host.repositories:
            for deploy_key in list(repository.deploy_keys.values()):
                if username == "git" and deploy_key["key"] == _line(key):
                    self._connection.set_extra_info(repository=repository, read_only=deploy_key["read_only"])
                    return True
        return False


def _refusal(command: list[str], repository: Repository, read_only: bool) -> str | None:
    if len(command) != 2 or command[0] not in ("git-upload-pack", "git-receive-pack"):
        return "This host provides no shell access."
    if command[1].strip("/").removesuffix(".git").lower() != f"{repository.owner}/{repository.name}".lower():
        return "Repository not found."
    if command[0] == "git-receive-pack" and (read_only or repository.settings["archived"]):
        return "The key you are authenticating with has been marked as read only."
    return None


async def _pump(reader: Any, writer: Any) -> None:
    with suppress(ConnectionError, asyncssh.Error):
        while chunk := await reader.read(65536):
            writer.write(chunk)
            await writer.drain()


async def _run_git(session: "asyncssh.SSHServerProcess[bytes]") -> None:
    repository: Repository = session.get_extra_info("repository")
    command = shlex.split(session.command or "")
    if refusal := _refusal(command, repository, session.get_extra_info("read_only")):
        session.stderr.write(f"ERROR: {refusal}\n".encode())
        session.exit(1)
        return
    pipe = asyncio.subprocess.PIPE
    environment = {"PATH": os.environ.get("PATH", os.defpath), **GIT_ENVIRONMENT}
    git = await asyncio.create_subprocess_exec(
        "git",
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
def serving_ssh(host: "GitHost") -> Iterator[tuple[str, str]]:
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
