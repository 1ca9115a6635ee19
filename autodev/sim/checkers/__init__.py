"""One checker for each invariant. They judge by what they see, not by the rules under test."""

from autodev.sim.checkers.engines import NothingDueWaits, NoTurnOnALimitedEngine, OneTurnPerWorktree
from autodev.sim.checkers.money import CapsHold, EveryDollarOnce
from autodev.sim.checkers.night import (
    MorningIsWhole,
    NothingWaitsOnTheSleeper,
    NoticesLiveRightly,
    TowersKeepTheirBounds,
)
from autodev.sim.checkers.user import (
    AnnouncedOnce,
    AwakeWhileActive,
    NoCommandLost,
    NoWaitLost,
    OnlyTheUserResumes,
)
from autodev.sim.checkers.work import CompletedMeansAudited, NoWorkLost, OnlyApprovedWorkLands

CHECKERS = (
    OneTurnPerWorktree,
    NoTurnOnALimitedEngine,
    EveryDollarOnce,
    CapsHold,
    NoWorkLost,
    NoCommandLost,
    OnlyTheUserResumes,
    CompletedMeansAudited,
    NothingDueWaits,
    NoWaitLost,
    OnlyApprovedWorkLands,
    AnnouncedOnce,
    AwakeWhileActive,
    NoticesLiveRightly,
    MorningIsWhole,
    NothingWaitsOnTheSleeper,
    TowersKeepTheirBounds,
)
