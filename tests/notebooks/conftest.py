"""Real JupyterLab on localhost, and the system's Chromium to click through it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
# Only a failing test waits this long, so it can be generous to a busy machine.
PATIENCE = 120

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},
    "docmanager-extension/plugin": {"autosave": False},
    # Cells that are off the screen must be in the page too.
    "notebook-extension/tracker": {"windowingMode": "none"},
}
SERVER_FLAGS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.terminals_enabled=False",
    "--LanguageServerManager.autodetect=False",
]
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
KERNEL_IS_READY = """() => {
    const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
    return kernel?.connectionStatus === "connected" && kernel.status === "idle";
}"""


@dataclass
class Lab:
    url: str
    token: str
    # What JupyterLab serves: copies of coursework/ and notebooks/, which tests may change.
    root: Path


@pytest.fixture(scope="session")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    reason = f"The browser tests need one of {', '.join(names)} on PATH."
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def lab(chromium, tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    for folder in ("coursework", "notebooks"):
        shutil.copytree(ROOT / folder, root / folder)
    with serving([sys.executable, "-m", "jupyterlab"], root, tmp_path_factory.mktemp("jupyter")) as lab:
        yield lab


@pytest.fixture
def serve(chromium, tmp_path_factory):
    """Gives a function that runs a command which starts JupyterLab, in a folder, and returns the `Lab`."""
    with ExitStack() as stack:
        yield lambda command, root: stack.enter_context(
            serving(command, root, tmp_path_factory.mktemp("jupyter"))
        )


@contextmanager
def serving(command, root, home):
    token = secrets.token_hex()
    for name, values in SETTINGS.items():
        file = home / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values), encoding="utf-8")
    env = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "IPYTHONDIR": str(home / "ipython"),
    }
    with (home / "log").open("wb") as log:
        server = subprocess.Popen(
            [*command, *SERVER_FLAGS], cwd=root, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        yield Lab(address(server, home), token, root)
    finally:
        stop(server)


def stop(server):
    """Jupyter's server never ends if it is told to while a kernel is still starting."""
    server.terminate()
    try:
        server.wait(15)
    except subprocess.TimeoutExpired:
        for kernel in psutil.Process(server.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                kernel.kill()
        server.kill()
        server.wait()


def address(server, home):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        try:
            [file] = (home / "runtime").glob("jpserver-*.json")
            return json.loads(file.read_text(encoding="utf-8"))["url"]
        except ValueError:  # Not written yet, or only half.
            time.sleep(0.1)
    pytest.fail("JupyterLab did not start:\n" + (home / "log").read_text(encoding="utf-8"))


# Playwright keeps an event loop running in this thread, which must not outlast the tests that need it.
@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)


@pytest.fixture
def open_notebook(lab, browser):
    """Gives a function that opens a notebook under `lab.root`, runs all its cells, and returns the page.

    The test fails if a cell raises, or if the page asks any other server for anything.
    """
    context = browser.new_context(viewport={"width": 1280, "height": 1000})
    context.set_default_timeout(PATIENCE * 1000)
    requests = []
    context.on("request", lambda request: requests.append(request.url))

    def open_and_run(path):
        page = context.new_page()
        workspace = secrets.token_hex(4)
        page.goto(f"{lab.url}lab/workspaces/{workspace}/tree/{path}?token={lab.token}")
        page.wait_for_function(KERNEL_IS_READY)
        page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        assert page.locator(".jp-OutputArea [data-mime-type$='stderr']").all_inner_texts() == []
        return page

    yield open_and_run
    context.close()
    stop_kernels(lab, browser)
    assert [url for url in requests if not url.startswith((lab.url, "data:", "blob:"))] == []


def stop_kernels(lab, browser):
    with browser.new_context(extra_http_headers={"Authorization": f"token {lab.token}"}) as context:
        for session in context.request.get(f"{lab.url}api/sessions").json():
            context.request.delete(f"{lab.url}api/sessions/{session['id']}", timeout=PATIENCE * 1000)
