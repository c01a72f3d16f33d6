"""The first process of an isolated network. It is run as a script, and imports nothing of the library.

It opens the ports by which the programs reach the sandbox, hands those sockets out, and runs the programs until one
ends. The kernel then kills the others.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

_SET_FLAGS, _UP = 0x8914, 0x1


def main() -> None:
    plan = json.loads(Path(sys.argv[1]).read_text())
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    subprocess.run(["mount", "--bind", plan["hosts"], "/etc/hosts"], check=True)
    listeners = [socket.create_server(("127.0.0.1", port)) for port in plan["ports"]]
    with socket.socket(fileno=plan["channel"]) as channel:
        socket.send_fds(channel, [b"."], [listener.fileno() for listener in listeners])
    names = {}
    for name, program in plan["programs"].items():
        with open(f"{name}.log", "w") as log:
            names[subprocess.Popen(program["command"], env=program["environment"], stdout=log, stderr=log).pid] = name
    # As the first process, this one also inherits what the programs leave behind.
    while (ended := os.wait()[0]) not in names:
        pass
    sys.exit(f"{names[ended]} exited:\n" + "\n".join(Path(f"{names[ended]}.log").read_text().splitlines()[-5:]))


if __name__ == "__main__":
    main()
