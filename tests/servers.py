"""Servers for the tests that need one. Each listens on loopback only, and lasts for one module."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def postgresql():
    """Gives the connection string. The server refuses to run as root, so root runs it as Debian's own user."""
    programs, port = max(Path("/usr/lib/postgresql").glob("*/bin")), free_port()
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.getuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            subprocess.run(
                [programs / program, "-D", folder, *words], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL
            )

        run("initdb", "--auth=trust", "--username=test", "--no-sync", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "-l", f"{folder}/log", "start")
        try:
            yield f"host=127.0.0.1 port={port} user=test dbname=postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def mariadb():
    """Gives the arguments of a connection. It reads no option file, so it shares nothing with an installed server."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", *(["--user=root"] if os.getuid() == 0 else [])]
        install = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        options += [f"--log-error={folder}/log", "--character-set-server=utf8mb4"]
        with subprocess.Popen(["/usr/sbin/mariadbd", *options]) as server:
            try:
                _wait_for(port)
                yield {"host": "127.0.0.1", "port": port, "user": "root", "database": "test"}
            finally:
                server.kill()


@contextmanager
def sshd():
    """Gives the words of an ssh command that logs in with keys made here."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"{folder}/{key}"], check=True)
        Path(folder, "known").write_text(f"[127.0.0.1]:{port} {Path(folder, 'host.pub').read_text()}")
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        options = [f"ListenAddress=127.0.0.1:{port}", f"HostKey={folder}/host", f"AuthorizedKeysFile={folder}/user.pub"]
        options += ["StrictModes=no", "PasswordAuthentication=no", "PidFile=none"]
        with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", os.devnull, *(f"-o{each}" for each in options)]) as server:
            try:
                _wait_for(port)
                login = [
                    f"-oUserKnownHostsFile={folder}/known",
                    "-oBatchMode=yes",
                    "-oIdentitiesOnly=yes",
                    "-i",
                    f"{folder}/user",
                ]
                yield ["ssh", "-tt", "-F", os.devnull, *login, "-p", str(port), "127.0.0.1"]
            finally:
                server.terminate()


def _wait_for(port):
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError(f"Nothing listens on port {port}.")
