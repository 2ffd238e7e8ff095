"""What everything costs on a large account, against a small one.

    python -m benchmarks.large_account [--postgresql URL] [--only PATTERN] [--keep FOLDER]

Each account is alone in an installation of its own. Every page and read operation is found by
itself, with its filters and second pages, and is timed on both at once. The cost is processor time,
which a busy machine disturbs far less than it does the clock. On PostgreSQL it includes the
server's, so that has to be on this machine, and the URL a superuser's.
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.large_account_writes import User, report_import, report_writes
from tests.support import postgresql
from tests.support.installation import Installation
from tests.support.large_account.planting import plant_account
from tests.support.model_server import ModelServer
from tests.support.tool_server import ToolServer

SIZES = {"small": (110, 1000), "large": (1000, 100_000)}
"""Routines, then runs and clients. The small account has two pages of nearly every list."""
TARGET, _SURELY_WARM_MS = 2, 40
_BEGAN = time.monotonic()
_both = ThreadPoolExecutor(2)
Calls = dict[str, dict[str, Any]]


@dataclass
class Side:
    sayso: Installation
    account: dict[str, Any]

    def inside(self, module: str, function: str, *arguments: Any, **options: Any) -> Any:
        """Call a function of `tests.support.large_account` in the installation's console."""
        return self.sayso.execute(
            f"from tests.support.large_account.{module} import {function}\n"
            f"result = {function}(*{arguments!r}, **{options!r})"
        )


@contextmanager
def installed(
    size: str, folder: Path, options: argparse.Namespace, model: ModelServer, tools: ToolServer
) -> Iterator[Side]:
    saved = folder / f"{size}.json"
    kept = json.loads(saved.read_text()) if saved.exists() else {}
    database = kept.get("database") or ""
    if options.postgresql and not kept:
        database = postgresql.new_database(options.postgresql)
    settings = {"SAYSO_DATABASE_URL": database, "SAYSO_CALLS_PER_MINUTE": "1000000"}
    with ExitStack() as stack:
        if database and not options.keep:
            stack.callback(postgresql.drop_database, database)
        sayso = stack.enter_context(Installation(folder / size, environment=settings))
        side = Side(sayso, kept.get("account") or plant_account(sayso, model, tools))
        if not kept:
            progress(f"The {size} account is set up, and now grows")
            sayso.stop()  # Its worker would lose its lease while the rows are written.
            side.inside("growing", "grow", side.account["ids"], *SIZES[size])
            if database:  # As autovacuum would have by now.
                sayso.execute(
                    "import django.db\ndjango.db.connection.cursor().execute('VACUUM ANALYZE')"
                )
            saved.write_text(json.dumps({"database": database, "account": side.account}))
            sayso.start()
        yield side


@dataclass
class Compared:
    label: str
    small: dict[str, Any]
    large: dict[str, Any]

    @property
    def ratio(self) -> float:
        return float(self.large["ms"] / self.small["ms"])

    @property
    def misses(self) -> bool:
        more_queries = self.large["queries"] > self.small["queries"]
        fails = {self.small["status"], self.large["status"]} != {200}
        return self.ratio > TARGET or more_queries or fails

    def __str__(self) -> str:
        both = self.small, self.large
        times = "".join(f"{each['ms']:8.1f}" for each in both)
        counts = "".join(f"{each['queries']:5}" for each in both)
        sizes = "".join(f"{each['bytes'] / 1000:7.0f}" for each in both)
        statuses = [each["status"] for each in both]
        status = "" if statuses == [200, 200] else f" (statuses {statuses})"
        return f"{self.ratio:6.1f}{times}{counts}{sizes}  {self.label}{status}"


def compare_reads(sides: list[Side], small: Calls, large: Calls) -> Iterator[Compared]:
    def compare(label: str, repeats: int) -> Compared:
        def cost(side: Side, calls: Calls) -> Any:
            return side.inside("meter", "cost", calls[label], repeats)

        return Compared(label, *_both.map(cost, sides, (small, large)))

    labels = [label for label in small if label in large]
    for number, label in enumerate(labels, 1):
        found = compare(label, 0)
        # One try shows that most are level. The others get more, in case it was noise, or a
        # first use's imports, which cost both accounts the same and so hide a gap.
        is_in_doubt = found.large["queries"] > found.small["queries"] or not 0.6 < found.ratio < 1.6
        is_in_doubt |= found.small["ms"] > _SURELY_WARM_MS
        yield compare(label, 2) if is_in_doubt and "is_whole_export" not in small[label] else found
        if number % 100 == 0 or number == len(labels):
            progress(f"{number} of {len(labels)} reads are timed")


def report_reads(sides: list[Side], options: argparse.Namespace) -> None:
    small, large = _both.map(
        lambda s: s.inside("reads", "all_reads", s.account, options.only), sides
    )
    progress("The reads are found")
    reads, exports, refused = [], [], []
    for each in compare_reads(sides, small, large):
        if 200 != each.small["status"] == each.large["status"] < 500:
            refused.append(f"{each.label} ({each.small['status']})")
        elif "is_whole_export" in small[each.label]:
            exports.append(each)
        else:
            reads.append(each)
    reads.sort(key=lambda each: (each.misses, each.ratio), reverse=True)
    missing = sum(each.misses for each in reads)
    print(f"\n{'ratio':>6}{'ms of CPU':>16}{'queries':>10}{'kB':>14}  (small, large)")
    for each in reads[: missing + 10]:
        print(each)
        if count := options.queries:
            for ms, text in sides[1].inside("meter", "slowest_queries", large[each.label], count):
                print(f"{ms:22.1f}  {re.sub('SELECT .{60,}? FROM', 'SELECT … FROM', text)[:900]}")
    for interface in ("page", "REST", "MCP", "widget"):
        if ratios := [each.ratio for each in reads if each.label.startswith(interface)]:
            middle, worst = statistics.median(ratios), max(ratios)
            print(f"{interface}: {len(ratios)} reads, median {middle:.2f}x, worst {worst:.1f}x")
    print(f"{missing} of {len(reads)} cost over {TARGET}x, make more queries or fail.")
    if exports:
        print("\nExports of everything, which grow with what they hold:", *exports, sep="\n")
    if refused:
        print("\nNot compared, since both accounts refuse or redirect them:", "; ".join(refused))
    if lone := sorted(small.keys() ^ large.keys()):
        print("\nNot compared, since only one account has such a page or link:", "; ".join(lone))


def progress(what: str) -> None:
    print(f"{time.monotonic() - _BEGAN:4.0f} s  {what}.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", metavar="URL", help="a server, without a database's name")
    parser.add_argument("--only", metavar="PATTERN", default="", help="names, paths or `writes`")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="reuse the accounts in it")
    parser.add_argument("--queries", type=int, default=0, help="show this many of the slowest")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model, tools = stack.enter_context(ModelServer()), stack.enter_context(ToolServer())
        preparing = [installed(size, folder, options, model, tools) for size in SIZES]
        sides = list(_both.map(stack.enter_context, preparing))
        progress("The accounts are ready")
        report_reads(sides, options)
        if re.search(options.only, "writes"):
            small, large = (User(side.sayso, side.account, model) for side in sides)
            report_writes(small, large)
            progress("The writes are timed")
            if options.keep:
                print("The import is left out, since it would double the routines that are kept.")
            else:
                report_import(large)
    progress("All is done")


if __name__ == "__main__":
    main()
