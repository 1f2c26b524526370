import os
from pathlib import Path

from hypothesis import HealthCheck, settings

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", "5000")), **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# CI runs all the tests with no extra, and then with the extras all that this file does not list as passed.
_PASSED = os.environ.get("PASSED_TESTS")


def pytest_collection_modifyitems(items):
    if _PASSED and os.path.exists(_PASSED):
        passed = set(Path(_PASSED).read_text("utf-8").splitlines())
        items[:] = [item for item in items if item.nodeid not in passed]


def pytest_terminal_summary(terminalreporter):
    if _PASSED:
        reports = terminalreporter.stats.get("passed", [])
        Path(_PASSED).write_text("".join(f"{report.nodeid}\n" for report in reports), "utf-8")
