"""A program in a real pseudo-terminal, with the screen that it draws and the bytes that it sends."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte

DOWN = b"\x1b[B"


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *attributes, **_):
        super().select_graphic_rendition(*attributes)


class Terminal:
    def __init__(self, *words, size=(80, 24), **environment):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.modes = termios.tcgetattr(self.slave)
        self.screen, self.sent = _Screen(*size), b""
        self._stream = pyte.ByteStream(self.screen)
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, words)],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env=os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | environment,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self.slave)

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def read(self, seconds, draw=True):
        """What has arrived, once anything has or the time is up."""
        data = os.read(self.master, 1 << 20) if select.select([self.master], [], [], seconds)[0] else b""
        self.sent += data
        self._stream.feed(data if draw else b"")
        return data

    def until(self, words, seconds=120):
        deadline = time.monotonic() + seconds
        while words not in self.text:
            assert time.monotonic() < deadline, f"{words!r} did not appear on:\n{self.text}"
            self.read(0.2)
        return self

    def settle(self, seconds=1.0):
        """The number of bytes that arrive before a silence of this length."""
        return sum(map(len, iter(lambda: self.read(seconds), b"")))

    def press(self, keys):
        os.write(self.master, keys)
        return self

    def wait(self, seconds=60):
        deadline = time.monotonic() + seconds
        while self.process.poll() is None:
            assert time.monotonic() < deadline, f"It did not end:\n{self.text}"
            self.read(0.01)
        self.settle(0.05)
        return self.process.returncode

    @property
    def restored(self):
        left = self.sent.rfind(b"\x1b[?1049l") > self.sent.rfind(b"\x1b[?1049h")
        return left and not self.screen.cursor.hidden and termios.tcgetattr(self.slave) == self.modes
