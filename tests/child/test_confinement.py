"""What student code cannot do, tried on files, servers and processes that these tests set up."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from autograder import Stopped, StudentError
from autograder.sandbox.processes import Sandbox

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux confines files and processes.")
RUN = """
import fcntl, os, resource, socket, subprocess
def run(code, **names): return eval(code, globals() | names)
"""


@pytest.fixture
def run(start, sandbox):
    if not sandbox.level.startswith("full") and not os.environ.get("CI"):
        pytest.skip("This kernel has no Landlock.")
    return start(RUN).module.run


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path).read()",
        "os.listdir(os.path.dirname(path))",
        "open(path, 'w')",
        "open(path + '.new', 'w')",
        "os.remove(path)",
        "os.truncate(path, 0)",
        "os.chmod(path, 0o777)",
        "os.utime(path)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine')",
        "os.symlink(path, 'mine')",
        "open(f'/proc/{pid}/environ').read()",
        "open(f'/proc/{pid}/mem', 'rb')",
    ],
)
def test_outside_files_are_out_of_reach(run, tmp_path, attempt):
    other = tmp_path / "other.py"
    other.write_text("secret")
    with pytest.raises(PermissionError):
        run(attempt, path=str(other), pid=os.getpid())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["secret"]


def test_the_solutions_cannot_be_read_or_imported(run):
    with pytest.raises(PermissionError):
        run("open(path).read()", path=str(ROOT / "solutions/trash/trash.py"))
    with pytest.raises(ImportError):
        run("__import__('solutions.trash.trash')")


def test_a_secret_among_pythons_own_files_stays_hidden(start, run):
    secret = Path(pytest.__file__).parent
    with Sandbox(hidden=[secret]) as sandbox:
        run = start(RUN, within=sandbox).module.run
        assert (
            run("__import__('importlib').invalidate_caches() or __import__('iniconfig').__name__")
            == "iniconfig"
        )
        for attempt in ("open(path + '/__init__.py')", "os.listdir(path)"):
            with pytest.raises(PermissionError):
                run(attempt, path=str(secret))


def test_the_graders_environment_is_not_passed_on(start, monkeypatch):
    monkeypatch.setenv("SECRET_TOKEN", "x")
    with Sandbox() as sandbox:
        assert "SECRET_TOKEN" not in start(RUN, within=sandbox).module.run("dict(os.environ)")


def test_scratch_is_writable_limited_and_cleared(run, start):
    assert run("open('note', 'w').write('hi') and open('note').read()") == "hi"
    with pytest.raises(OSError, match="too large"):
        run("open('big', 'wb').write(bytes(11_000_000))")
    run("os.mkdir('locked', 0), [os.mkdir('d') or os.chdir('d') for _ in range(1500)]")
    assert start(RUN).module.run("os.listdir()") == []


@pytest.mark.parametrize(
    "attempt", ["os.fork()", "subprocess.run(['true'])", "os.execv('/bin/true', ['true'])"]
)
def test_no_process_can_be_started(run, attempt):
    with pytest.raises(PermissionError):
        run(attempt)


def test_a_loopback_server_cannot_be_reached(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(PermissionError):
            run("socket.create_connection(address)", address=server.getsockname())
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(pid, 9)",
        "fcntl.fcntl(0, fcntl.F_SETOWN, pid)",
        "resource.prlimit(pid, resource.RLIMIT_CPU, (1, 1))",
    ],
)
def test_another_process_cannot_be_touched(run, attempt):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        with pytest.raises(PermissionError):
            run(attempt, pid=other.pid)
        other.communicate(b"\n")
    assert other.returncode == 0


def test_no_capability_is_kept_and_limits_cannot_be_raised(run):
    status = Path(f"/proc/{run('os.getpid()')}/status").read_text()
    assert "CapPrm:\t0000000000000000" in status
    assert "NoNewPrivs:\t1" in status
    with pytest.raises(StudentError):
        run("resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))")


@pytest.mark.parametrize(
    "forged",
    [
        b"PASSED 100",
        b'[["pass", "", "", 1, []], [], [], true]',
        b'[["return", "", "", 1, []], [], [], {"score": 100}]',
        b'[["call", "", "", 1, []], [], [], ["tuple", "lent", "", "getattr", "{0}", "format"]]',
        b'[["return", "", "", 1, []], [[-9, "import", "os", "system"]], [], null]',
        b'[["return", "", "", 1, []], [[-9, "pickle", ["bytes", "4e2e"]]], [], null]',
        b'[["raise", "", "", 1, []], [], [], ["tuple", 1]]',
        b'[["call", "", "", 1, []], [], [], ["tuple", 7, ["tuple"], ["tuple"]]]',
        b'[["return", "", "", 1, []], [[-9, "array", "O", ["tuple", 1]]], [], null]',
        b'[["return", "", "", 1, []], [[-9, "array", "f8", ["tuple", 100000, 100000]]], [], null]',
        b'[["return", "", "", 1, []], [], [], ["range", 0, 10000000000000, 1]]',
        b'[["return", "", "", 1, []], [], [], ["inherited", "__getattribute__"]]',
        b'[["return", "", "", 1, []], [], [], ["numpy", "O", ["bytes", "4141414141414141"]]]',
        b'[["return", "", "", 1, []], [[-9, "view", "u1", ["tuple", 9], "text", 0, null]], [], null]',
        b'[["return", "", [7], 1, []], [], [], null]',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_a_forged_message_only_stops_its_sender(start, forged):
    ex = start("""
        import os, sys
        def send(data):
            sys._getframe(2).f_locals["self"]._write(data)
            os._exit(0)
    """).module
    with pytest.raises(Stopped, match="interfered|too large"):
        ex.send(forged)


GRADER = """
from autograder.intake.records import Source
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import compile_program
from autograder.sandbox.session import Session, start_session
from autograder.sandbox.limits import Limits
code = "def f(tell):\\n open('x', 'w')\\n tell()\\n for _ in iter(int, 1): pass"
with Sandbox() as sandbox:
    program = compile_program("ex", Source(file="ex.py", text=code, code=code), {})
    start_session(sandbox, program, Limits(cpu_seconds=30)).load(0).f(lambda: print("running", flush=True))
"""


@pytest.mark.parametrize(
    ("level", "sent"),
    [("full", signal.SIGINT), ("full", signal.SIGTERM), ("full", 9), ("portable", signal.SIGINT)],
)
def test_nothing_outlives_the_grader(tmp_path, level, sent):
    environment = os.environ | {"TMPDIR": str(tmp_path), "DECKMARK_SANDBOX": level}
    with subprocess.Popen([sys.executable, "-c", GRADER], stdout=subprocess.PIPE, env=environment) as grader:
        assert grader.stdout.readline() == b"running\n"
        started = psutil.Process(grader.pid).children(recursive=True)
        assert started
        assert any(tmp_path.iterdir())
        grader.send_signal(sent)
    deadline = time.monotonic() + 20
    while any(map(_alive, started)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(map(_alive, started))
    assert not any(tmp_path.iterdir())


def test_no_sandbox_takes_the_name_of_an_earlier_ones_folder():
    """Its owner may still be clearing it."""
    folders = set()
    for _ in range(2):
        with Sandbox() as sandbox:
            folders.add(sandbox.spawn(100).folder.root)
    assert len(folders) == 2


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("level", ["limits", "portable"])
def test_a_weaker_level_says_so_and_still_limits(start, monkeypatch, level):
    monkeypatch.setenv("DECKMARK_SANDBOX", level)
    with Sandbox() as sandbox:
        assert sandbox.level.startswith(level)
        ex = start(
            "def f(D): D.sort(); return D\ndef loop():\n for _ in iter(int, 1): pass",
            sandbox,
            cpu_seconds=0.2,
        ).module
        assert ex.f([2, 1]) == [1, 2]
        with pytest.raises(Stopped, match="computing time"):
            ex.loop()
