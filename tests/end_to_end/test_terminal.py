"""With a real terminal."""

import fcntl
import os
import select
import struct
import termios

import pytest
from driver import PATIENCE, UNTIL_GO


class Terminal:
    def __init__(self, allot):
        self.allot = allot
        self.master, self.slave = os.openpty()
        self.unread = ""
        self.resize(30, 100)

    def start(self, *args, **options):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.slave)
        control = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0)}
        return self.allot.start(*args, **{**streams, **control, **options})

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, text):
        """Returns what came before the text."""
        while text not in self.unread:
            assert select.select([self.master], [], [], PATIENCE)[0], f"{text!r} never came after {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode()
        before, _, self.unread = self.unread.partition(text)
        return before


@pytest.fixture
def terminal(allot):
    made = Terminal(allot)
    yield made
    os.close(made.master)
    os.close(made.slave)


def test_the_task_has_a_terminal_and_ours_is_restored(terminal):
    modes = termios.tcgetattr(terminal.slave)
    script = "[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && stty size </dev/tty; read word; echo got $word"
    run = terminal.start("run", "--", "sh", "-c", script)
    assert terminal.expect("30 100\r\n") == ""
    terminal.type("abx\x7fc\r")
    assert terminal.expect("got abc\r\n").count("ab") == 1
    assert run.wait(PATIENCE) == 0
    assert termios.tcgetattr(terminal.slave) == modes


def test_ctrl_c_interrupts_the_task_and_its_retries(terminal):
    run = terminal.start("run", "--retries", "3", "--", "sh", "-c", "echo up; exec sleep 600")
    terminal.expect("up")
    terminal.type("\x03")
    assert run.wait(PATIENCE) == 130


def test_a_new_window_size_reaches_the_task(terminal):
    terminal.start("run", "--", "sh", "-c", f"trap 'stty size' WINCH; echo up; {UNTIL_GO}")
    terminal.expect("up")
    terminal.resize(40, 120)
    assert terminal.expect("40 120").strip() == ""


def test_a_redirected_stream_is_no_terminal(terminal):
    run = terminal.start("run", "--", "sh", "-c", "[ -t 1 ] || echo piped; [ -t 2 ] && echo shown >&2; cat", stdout=-1)
    assert terminal.expect("shown\r\n") == ""
    terminal.type("typed\n\x04")
    assert run.communicate(timeout=PATIENCE)[0] == "piped\ntyped\n"


def test_wait_shows_progress_only_on_a_terminal(box, terminal):
    job = box.submit(f"[ $ALLOT_TASK = 0 ] || {UNTIL_GO}", "--array", "0-1")
    wait = terminal.start("wait", job)
    terminal.expect("[############            ] 1/2")
    box.write("go")
    assert wait.wait(PATIENCE) == 0
    assert box("wait", job).stderr == ""
