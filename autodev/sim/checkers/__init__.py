"""One checker for each invariant. They judge by what they see, not by the rules under test."""

from autodev.sim.checkers import engines, money, night, user, work

CHECKERS = (
    engines.OneTurnPerWorktree,
    engines.NoTurnOnALimitedEngine,
    money.EveryDollarOnce,
    money.CapsHold,
    work.NoWorkLost,
    user.NoCommandLost,
    user.OnlyTheUserResumes,
    work.CompletedMeansAudited,
    engines.NothingDueWaits,
    user.NoWaitLost,
    work.OnlyApprovedWorkLands,
    user.AnnouncedOnce,
    user.AwakeWhileActive,
    night.NoticesLiveRightly,
    night.MorningIsWhole,
    night.NothingWaitsOnTheSleeper,
    night.TowersKeepTheirBounds,
)
