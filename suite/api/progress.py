"""Telling the user how a run is getting on: a line for each step, under a live bar."""

import time
from collections.abc import Mapping
from typing import Self

import rich.progress
from rich.console import Console
from rich.text import Text

from suite.cell import Cell
from suite.plan import Plan
from suite.result import Result
from suite.sample import Dataset

_LOG_EVERY_S = 30
STATUS_STYLES = {
    "ok": "green",
    "skipped": "dim",
    "timeout": "yellow",
    "out_of_memory": "yellow",
    "error": "bold red",
}


def plain_console(stderr: bool = False, quiet: bool = False) -> Console:
    """Users' names stay text: `Jet_pt[0]` is no markup, and `:x:` no emoji."""
    console = Console(stderr=stderr, quiet=quiet, markup=False, emoji=False, highlight=False)
    if not (console.is_terminal or console.is_jupyter):
        console.width = 160  # a log has no right margin
    return console


class Progress:
    def __init__(self, plan: Plan, quiet: bool) -> None:
        self._plan = plan
        self._console = plain_console(stderr=True, quiet=quiet)
        self._bar = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.TimeElapsedColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=1,  # drawing takes CPU from the cell that is being timed
            disable=quiet or not self._console.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=None)
        self._several = {
            axis: len({getattr(cell, axis) for cell in plan.cells}) > 1
            for axis in ("size", "device", "threads", "repeat", "fold")
        }
        self._done = self._pending = 0
        self._last_line = time.monotonic()
        self._loading: str | None = None
        self._skip_reasons: set[str] = set()

    def __enter__(self) -> Self:
        for note in self._plan.notes:
            self._say(note)
        self._bar.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.__exit__(None, None, None)

    def _say(self, *parts: str | tuple[str, str]) -> None:
        self._console.print(Text.assemble(*parts), soft_wrap=True)
        self._last_line = time.monotonic()

    def _show(self, description: str) -> None:
        self._bar.update(self._task, description=description, completed=self._done, refresh=True)

    def loading(self, name: str) -> None:
        self._loading = name
        self._show(f"Loading {name}")

    def loaded(self, name: str, dataset: Dataset) -> None:
        sample = dataset.sample
        if self._loading == name:
            self._say((name, "bold"), f": {len(sample):,} events, {len(sample.names)} variables")
            if len(dataset.cut_flow) > len(sample.process_names):
                self._say_cut_flow(dataset)
        for finding in dataset.findings:
            if self._loading == name or finding.level == "warning":
                level = (f"  {finding.level} ({name}): ", "yellow" * (finding.level == "warning"))
                self._say(level, f"{finding.problem} {finding.remedy}".strip())

    def _say_cut_flow(self, dataset: Dataset) -> None:
        for process in dict.fromkeys(step.process for step in dataset.cut_flow):
            steps = [step for step in dataset.cut_flow if step.process == process]
            flow = " -> ".join(f"{step.rows:,} ({step.step})" for step in steps)
            self._say(f"  {process}: {flow}; yield {steps[-1].sum_of_weights:.4g}")

    def planned(self, pending: int, total: int) -> None:
        self._pending = pending
        self._bar.update(self._task, total=pending)
        self._say(f"{total} cells: {pending} to run, {total - pending} already done.")

    def started(self, cell: Cell) -> None:
        self._show(self._label(cell))

    def finished(self, cell: Cell, result: Result) -> None:
        self._done += 1
        if result.status == "skipped":
            if result.reason in self._skip_reasons:
                return  # without a GPU, this is every other cell; the summary counts them
            self._skip_reasons.add(result.reason)
        measured = result.measurements
        self._say(
            f"[{self._done:>{len(str(self._pending))}}/{self._pending}] {self._label(cell)}: ",
            (result.status, STATUS_STYLES[result.status]),
            f", fit in {measured.fit_s:.3g} s" if measured else f". {result.reason}",
        )

    def varying(self, name: str, done: int, total: int) -> None:
        description = f"{name}: systematics, at point {done:,} of {total:,}"
        self._bar.update(self._task, description=description, completed=done, total=total)
        # A log has no bar, so it gets a line now and then.
        if not self._console.is_terminal and time.monotonic() - self._last_line > _LOG_EVERY_S:
            self._say(description)

    def varied(self, name: str, results: Mapping[str, Result], seconds: float) -> None:
        good = [method for method, result in results.items() if result.status == "ok"]
        if good:
            self._say(
                f"{name}: systematics of {', '.join(good)}: ",
                ("ok", "green"),
                f", in {seconds:.3g} s",
            )
        for method, result in results.items():
            if result.status != "ok":
                status = result.status, STATUS_STYLES[result.status]
                self._say(f"{name}: systematics of {method}: ", status, f". {result.reason}")

    def waiting(self, for_what: str) -> None:
        self._show(f"Waiting for {for_what}")

    def _label(self, cell: Cell) -> str:
        values = {axis: getattr(cell, axis) for axis, varies in self._several.items() if varies}
        details = "".join(f", {axis} {v}" for axis, v in values.items() if v is not None)
        return f"{cell.dataset} / {cell.method}{details}"
