"""Rehearsing a team in a test of your own: `pytest examples/test_my_night.py`."""

from autodev.testing import simulate


def test_the_fallback_carries_the_night_when_claude_is_limited():
    night = simulate(
        {
            "hours": 8,
            "config": {"maxSpendUsd": 50},
            "team": [{"name": "dev", "provider": "claude", "failover": [{"provider": "codex"}]}],
            "engines": {
                "claude": [{"do": "work", "minutes": 12, "usd": 1.4}],
                "codex": [{"do": "work", "minutes": 15, "usd": 0.9}],
            },
            "outages": [{"engine": "claude", "do": "limit", "at": "01:00", "minutes": 240}],
        }
    )
    assert night.hours == {"work": 8}
    assert night.named("car.landed")[-1]["min"] > 7 * 60
    assert night.status.spend_usd < 50
