"""The `Power` of the system that this runs on."""

import ctypes
import functools
import sys
from collections.abc import Mapping

from autodev.machine.ports import Power
from autodev.platforms.linux import LinuxPower
from autodev.platforms.macos import MacPower
from autodev.platforms.windows import WindowsPower


def system_power(env: Mapping[str, str]) -> Power:
    if sys.platform == "win32":
        load = functools.partial(ctypes.WinDLL, use_last_error=True)
        return WindowsPower(env, load, ctypes.get_last_error)
    return MacPower(env) if sys.platform == "darwin" else LinuxPower(env)
