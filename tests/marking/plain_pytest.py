"""A plugin for plain pytest: each test runs in a process of its own, and its verdict goes to a file."""

import json
import os
from pathlib import Path

from _pytest.runner import runtestprotocol

reports = []


def pytest_runtest_logreport(report):
    reports.append(report)


def pytest_runtest_protocol(item):
    if child := os.fork():
        os.waitpid(child, 0)
        return True
    try:
        runtestprotocol(item)
        failed, skipped = (any(getattr(each, how) for each in reports) for how in ("failed", "skipped"))
        with Path(os.environ["VERDICTS"]).open("a", encoding="utf-8") as file:
            print(json.dumps([item.nodeid, False if failed else None if skipped else True]), file=file)
    finally:
        os._exit(0)
