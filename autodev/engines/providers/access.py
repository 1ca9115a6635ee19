"""What each role may do besides calling AutoDev's tools. Each provider enforces it its own way."""

from collections.abc import Mapping
from typing import Literal

from autodev.engines.provider import Role

Access = Literal["work", "read", "nothing"]

ACCESS: Mapping[Role, Access] = {
    "participant": "work",
    "auditor": "read",
    "tower": "nothing",
    "main-tower": "nothing",
}
