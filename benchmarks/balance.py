"""Measure how equal the finished cells end up when people leave early, or one page is long."""

import numpy as np

from tests.support.dropout import ARRIVALS, spread, with_ten_minute_page

RUNS = 51
HOUR = 60 / ARRIVALS
CASES = {
    "one at a time": (None, 0),
    "within 8 hours": (8 * HOUR, 0),
    "within 1 hour": (HOUR, 0),
    "within 1 hour, one cell with a page that takes 5 minutes more": (HOUR, 5),
}


def report(name: str, minutes_apart: float | None, rule: str, long_page: float = 0) -> None:
    """Print the median and the largest difference between cells, over many simulated studies."""
    spreads = [spread(minutes_apart, seed, rule, long_page) for seed in range(RUNS)]
    print(f"{name}: median spread {np.median(spreads):g}, largest {max(spreads)}", flush=True)


def report_long_page(launch_minutes: float) -> None:
    """Print how many people finish each of two arms when one arm has a ten-minute page."""
    print(f"200 people within {launch_minutes} minutes, one of two arms with a ten-minute page")
    for name, rule, foreseen in (
        ("its length is estimated", "chance", True),
        ("its length shows only in people's times", "chance", False),
        ("baseline, every page judged alike", "blind", False),
    ):
        runs = [with_ten_minute_page(launch_minutes, seed, rule, foreseen) for seed in range(RUNS)]
        short, long = np.median(runs, axis=0)
        print(f"  {name}: a median of {long:g} finishers against {short:g}", flush=True)


def main() -> None:
    """Compare the server's rule of assignment with simpler rules, at several rates of arrival."""
    for name, (minutes_apart, long_page) in CASES.items():
        report(name, minutes_apart, "chance", long_page)
        report("  baseline, a whole place until stale", minutes_apart, "whole", long_page)
    report("baseline, simple randomisation", None, "random")
    for launch_minutes in (10, 20, 60):
        report_long_page(launch_minutes)


if __name__ == "__main__":
    main()
