import inspect

import pytest

from actors import System, testing


@pytest.fixture
def dead_letters():
    return []


@pytest.fixture
def system(dead_letters):
    return System(clock=testing.now, on_dead_letter=dead_letters.append)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A test that takes `system` runs inside its block, on virtual time."""
    test, fixtures = pyfuncitem.obj, pyfuncitem.funcargs
    if "system" not in fixtures:
        return None

    async def main():
        async with fixtures["system"]:
            await test(**{name: fixtures[name] for name in inspect.signature(test).parameters})

    testing.run(main)
    return True
