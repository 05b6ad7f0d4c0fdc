"""Ctrl-C that comes just as a sandbox's process has been started."""

import signal
import tempfile

import pytest

from autograder.sandbox import processes


@pytest.mark.parametrize("level", ["full", "portable"])
@pytest.mark.parametrize("sound_starts", [0, 1])
def test_no_process_or_folder_is_left(tmp_path, monkeypatch, level, sound_starts):
    monkeypatch.setenv("DECKMARK_SANDBOX", level)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    started, start = [], processes._start

    def start_and_interrupt(*arguments, **options):
        started.append(start(*arguments, **options))
        if len(started) > sound_starts:
            signal.raise_signal(signal.SIGINT)
        return started[-1]

    monkeypatch.setattr(processes, "_start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt), processes.Sandbox() as sandbox:
        sandbox.spawn(100)
        sandbox.close()
        sandbox.spawn(100)
    assert [process.returncode is not None for process in started] == [True] * (sound_starts + 1)
    assert list(tmp_path.iterdir()) == []
