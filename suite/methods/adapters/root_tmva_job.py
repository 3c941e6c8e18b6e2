"""One training or scoring by TMVA. ROOT's own Python runs this, so it imports nothing of ours.

It works in the current folder: `job.json` and `events.root` in; `answer.json`, `method.xml` and
`scores.bin` (float32, one row for each pass over the events) out.
"""

import array
import json
import os
import time
from pathlib import Path
from typing import Any

JOB, EVENTS, ANSWER = "job.json", "events.root", "answer.json"
WEIGHTS, SCORES = "method.xml", "scores.bin"
TREES = {"Signal": "signal", "Background": "background"}
UNSEEN_TREE = "unseen"


def _memory_mb(field: str) -> float:
    """From Linux's account of this process; NaN elsewhere."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((int(x.split()[1]) / 1024 for x in lines if x.startswith(field)), float("nan"))


def _loader(tmva: Any, events: Any, n_variables: int) -> Any:
    """The events in the file's order. TMVA insists on two classes in both of its samples."""
    loader = tmva.DataLoader("data")
    for column in range(n_variables):
        loader.AddVariable(f"x{column}", "F")
    for name, tree in TREES.items():
        loader.AddTree(events.Get(tree), name, 1.0, "", "Training")
    loader.AddTree(events.Get(UNSEEN_TREE), "Signal", 1.0, "", "Test")
    loader.SetWeightExpression("weight")
    loader.PrepareTrainingAndTestTree("", "SplitMode=Block:MixMode=Block:NormMode=EqualNumEvents")
    return loader


def _train(tmva: Any, output: Any, loader: Any, job: Any) -> Any:
    settings = "!V:!Color:!DrawProgressBar:Transformations=I:AnalysisType=Classification"
    factory = tmva.Factory("job", output, settings)
    before = _memory_mb("VmRSS")
    method = factory.BookMethod(loader, job["type"], "peer", job["options"])
    method.Data()  # reads the events
    wall, cpu = time.perf_counter(), time.process_time()
    method.TrainMethod()
    busy_cores = (time.process_time() - cpu) / (time.perf_counter() - wall)
    Path(str(method.GetWeightFileName())).rename(WEIGHTS)
    # TrainMethod also scores the training events and writes files; TMVA's clock leaves that out.
    fit_s = method.GetTrainTime()
    return {"fit_s": fit_s, "cpu_s": fit_s * busy_cores, "peak_mb": _memory_mb("VmHWM") - before}


def _score(tmva: Any, loader: Any, job: Any) -> Any:
    # The steps of Reader::BookMVA, but on a data set, so that TMVA's own loop can score it.
    method = tmva.ClassifierFactory.Instance().Create(job["type"], loader.GetDataSetInfo(), WEIGHTS)
    method.Data()
    method.SetupMethod()
    method.DeclareCompatibilityOptions()
    method.ReadStateFromFile()
    sample = tmva.Types.kTesting, tmva.Types.kClassification
    scores, seconds = array.array("f"), []
    for efficiency in job["efficiencies"] or [None]:
        if efficiency is not None:
            method.SetTestSignalEfficiency(efficiency)
        method.AddOutput(*sample)  # the compiled loop of Factory::TestAllMethods
        seconds.append(method.GetTestTime())
        values = method.Data().GetResults(method.GetMethodName(), *sample).GetValueVector()
        view = values.data()
        view.reshape((values.size(),))
        scores.frombytes(memoryview(view).tobytes())
        method.Data().DeleteResults(method.GetMethodName(), *sample)
    Path(SCORES).write_bytes(scores.tobytes())
    return {"score_s": sum(seconds) / len(seconds)}


def main() -> None:
    import ROOT

    job = json.loads(Path(JOB).read_text())
    ROOT.gROOT.SetBatch(True)
    ROOT.gSystem.ResetSignals()  # its handler of a crash can deadlock, and never end the process
    tmva = ROOT.TMVA
    if job["threads"] > 1:
        tmva.Config.Instance().EnableMT(job["threads"])
    events, output = ROOT.TFile.Open(EVENTS), ROOT.TFile.Open("output.root", "RECREATE")
    tmva.Config.Instance().SetDrawProgressBar(False)
    tmva.Config.Instance().SetUseColor(False)
    loader = _loader(tmva, events, job["variables"])
    answer = _train(tmva, output, loader, job) if job["train"] else _score(tmva, loader, job)
    Path(ANSWER).write_text(json.dumps(answer | {"version": str(ROOT.gROOT.GetVersion())}))
    os._exit(0)  # ROOT sometimes crashes in tearing TMVA's objects down


if __name__ == "__main__":
    main()
