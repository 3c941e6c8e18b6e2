"""Which GPU trained, and from what size on it is quicker than the CPU."""

from collections.abc import Iterator

import numpy as np

from suite.reports.benchmark.scaling import costs_along
from suite.reports.benchmark.sweeps import Sweep
from suite.reports.blocks import Badge, Block, Column, Field, Notes, Table
from suite.reports.results import Results
from suite.reports.wording import counted, listed, megabytes, number


def blocks(results: Results, sweeps: list[Sweep]) -> Iterator[Block]:
    groups = {
        f"Against {sweep.axis}: {sweep.title}": rows
        for sweep in sweeps
        if sweep.axis != "threads" and (rows := list(_rows(sweep)))
    }
    if groups:
        yield Table(
            "Where the GPU overtakes the CPU",
            [
                Column("Method", numeric=False),
                Column("The GPU is quicker", numeric=False),
                Column("Speed-up at the smallest", "The CPU's fit time over the GPU's."),
                Column("Speed-up at the largest"),
            ],
            groups,
            "A GPU's time includes copying the events to it, which small jobs never earn back. "
            "The crossing is interpolated between the two points around it.",
        )
    if items := list(_devices(results)):
        yield Notes("GPUs", items)


def crossing(speed_ups: dict[float, float]) -> float | None:
    """The amount from which every speed-up is above 1; `None` if the last one is not."""
    amounts, gains = np.log(list(speed_ups)), np.log(list(speed_ups.values()))
    behind = np.flatnonzero(gains <= 0)
    if not len(behind):
        return next(iter(speed_ups))
    around = slice(behind[-1], behind[-1] + 2)
    return None if gains[-1] <= 0 else float(np.exp(np.interp(0, gains[around], amounts[around])))


def _rows(sweep: Sweep) -> Iterator[list[Field]]:
    for series in sweep.series.values():
        entry = next(iter(series.values()))
        if entry.cell.device != "gpu" or entry.cell.method not in sweep.series:
            continue
        on_cpu = sweep.series[entry.cell.method]
        cpu, gpu = costs_along(on_cpu, "fit_s"), costs_along(series, "fit_s")
        speed_ups = {x: cpu[x].median / gpu[x].median for x in gpu if x in cpu}
        if speed_ups:
            first, last, found = min(speed_ups), max(speed_ups), crossing(speed_ups)
            if found is None:
                text = f"not at {number(last)} {sweep.axis}, the most that both finished"
            elif found == first:
                text = f"already at {number(first)} {sweep.axis}"
            else:
                text = f"from about {number(float(f'{found:.2g}'))} {sweep.axis}"
            apart = series[last].machine != on_cpu[last].machine
            badges = [Badge("different machines", "warning")] * apart
            ends = [Field(f"{speed_ups[x]:.2f} ×", speed_ups[x], number(x)) for x in (first, last)]
            name = Field(entry.cell.method, look=entry.look)
            yield [name, Field(text, found, badges=badges), *ends]


def _devices(results: Results) -> Iterator[tuple[Badge, str]]:
    trained: dict[str, list[float | None]] = {}
    skipped: dict[str, dict[str, None]] = {}
    for outcome in results.outcomes:
        if outcome.cell.device != "gpu":
            continue
        if measured := outcome.result and outcome.result.measurements:
            trained.setdefault(measured.device, []).append(measured.gpu_peak_mb)
        elif outcome.status == "skipped":
            skipped.setdefault(outcome.reason, {})[outcome.cell.method] = None
    for device, peaks in trained.items():
        known = [peak for peak in peaks if peak is not None]
        memory = f", in at most {megabytes(max(known))} of its memory" if known else ""
        yield Badge("trained", "good"), f"{device} trained {counted(len(peaks), 'cell')}{memory}."
    for reason, methods in skipped.items():
        yield Badge("skipped"), f"{listed(list(methods))}. {reason}"
