"""What computer use needs of this machine."""

import importlib.util
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from autodev.errors import BadInput

_ON_PATH = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    *("microsoft-edge", "microsoft-edge-stable", "msedge"),
)
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_PROGRAMS = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_NO_EXTRA = (
    "Computer use needs AutoDev's browser extra. "
    'Install it with `pip install ".[browser]"` in your clone of AutoDev.'
)
_NO_BROWSER = (
    "Computer use needs Chromium, Chrome or Edge, and none is on your PATH; "
    "install one, such as with `sudo apt install chromium`."
)
_NO_DISPLAY = (
    "There is no display for the browser's window: neither DISPLAY nor WAYLAND_DISPLAY is set."
)


def find_browser(env: Mapping[str, str], *, headless: bool, instead: str = "") -> str:
    """The browser's path. The error says what is missing, and adds `instead` if it is a display."""
    program = next(filter(None, _candidates(env)), None)
    missing = [_NO_EXTRA] * (not importlib.util.find_spec("playwright"))
    missing += [_NO_BROWSER] * (not program)
    if not headless and not _has_display(env):
        missing.append(f"{_NO_DISPLAY} {instead or 'Set capability.computerUse.headless to true.'}")
    if missing or not program:
        raise BadInput(" ".join(missing))
    return program


def _candidates(env: Mapping[str, str]) -> Iterator[str | None]:
    yield from (shutil.which(name, path=env.get("PATH", "")) for name in _ON_PATH)
    yield from (str(path) for path in _install_paths(env) if path.is_file())


def _install_paths(env: Mapping[str, str]) -> list[Path]:
    if sys.platform == "darwin":
        roots = Path("/Applications"), Path(env.get("HOME", "/"), "Applications")
        return [root / f"{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS for root in roots]
    if sys.platform == "win32":
        folders = (
            env.get("LOCALAPPDATA"),
            env.get("PROGRAMFILES", "C:/Program Files"),
            env.get("PROGRAMFILES(X86)", "C:/Program Files (x86)"),
        )
        return [Path(folder, it) for it in _WINDOWS_PROGRAMS for folder in folders if folder]
    return []


def _has_display(env: Mapping[str, str]) -> bool:
    return sys.platform in ("darwin", "win32") or any(map(env.get, ("DISPLAY", "WAYLAND_DISPLAY")))
