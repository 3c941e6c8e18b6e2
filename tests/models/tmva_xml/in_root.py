"""Run by ROOT's Python, in an empty folder: makes weight files, or asks TMVA::Reader about them.

in_root.py train    trains every booking below, and writes made_by_tmva.zip
in_root.py read     scores each NAME.xml here on NAME.events.npy, into NAME.responses.npy
"""

import array
import io
import re
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

FEW = "NTrees=6:"
SHORT = "NCycles=8:"
CUTS = "FitMethod=MC:SampleSize=2000"
BOOSTED = "Boost_Num=4:Boost_Transform="
KDE = "PDFInterpol=KDE:NAvEvtPerBin=100:"

BOOKINGS = {
    "Classification": {
        "adaboost": ("BDT", FEW),
        "adaboost_purity": ("BDT", FEW + "!UseYesNoLeaf"),
        "real_adaboost": ("BDT", FEW + "BoostType=RealAdaBoost"),
        "bagging": ("BDT", FEW + "BoostType=Bagging:UseRandomisedTrees:MaxDepth=6:MinNodeSize=2"),
        "gradient": ("BDT", FEW + "BoostType=Grad:Shrinkage=0.3:nCuts=-1"),
        "pruned": ("BDT", FEW + "PruneMethod=CostComplexity:PruneStrength=30:MaxDepth=5"),
        "preselected": ("BDT", FEW + "DoPreselection"),
        "bdt_chain": ("BDT", FEW + "VarTransform=G,D,N"),
        "bdt_pca": ("BDT", FEW + "BoostType=Grad:VarTransform=P"),
        "mahalanobis": ("Fisher", "Method=Mahalanobis:CreateMVAPdfs"),
        "fisher_uniform": ("Fisher", "VarTransform=U"),
        "fisher_chain": ("Fisher", "VarTransform=N,P,G,D"),
        "fisher_by_class": ("Fisher", "VarTransform=D_Signal,N_Background"),
        "fisher_subset": ("Fisher", "VarTransform=N(b),D(c,a),G(b)"),
        "ld_pca": ("LD", "VarTransform=P"),
        "boosted_step": ("Fisher", BOOSTED + "step"),
        "boosted_linear": ("LD", BOOSTED + "linear"),
        "boosted_log": ("Fisher", BOOSTED + "log"),
        "boosted_gauss": ("Fisher", BOOSTED + "gauss"),
        "boosted_transformed": ("Fisher", BOOSTED + "log:VarTransform=N,D"),
        "hmatrix_deco": ("HMatrix", "VarTransform=D"),
        "hmatrix_gauss": ("HMatrix", "VarTransform=G,N"),
        "spline0": ("Likelihood", "PDFInterpol=Spline0:NSmooth=2"),
        "spline1": ("Likelihood", "PDFInterpol=Spline1:TransformOutput:NAvEvtPerBin=10"),
        "spline2": ("Likelihood", "NSmooth=3:NSmoothSig[0]=20:NAvEvtPerBin=10:VarTransform=D"),
        "spline3": ("Likelihood", "PDFInterpol=Spline3:NAvEvtPerBin=20:VarTransform=G,D"),
        "spline5": ("Likelihood", "PDFInterpol=Spline5:NSmooth=1:NAvEvtPerBin=20:VarTransform=N"),
        "uneven_smoothing": ("Likelihood", "MinNSmooth=1:MaxNSmooth=5:NAvEvtPerBin=10"),
        "kde": ("Likelihood", KDE + "KDEborder=Renorm"),
        "kde_adaptive": ("Likelihood", KDE + "KDEiter=Adaptive:KDEFineFactor=0.3:KDEborder=Mirror"),
        "mlp_sigmoid": ("MLP", SHORT + "VarTransform=N"),
        "mlp_squared": ("MLP", SHORT + "NeuronType=tanh:EstimatorType=MSE:VarTransform=D,G"),
        "mlp_relu": ("MLP", SHORT + "NeuronType=ReLU:HiddenLayers=9,8:VarTransform=N"),
        "mlp_radial": ("MLP", SHORT + "NeuronType=radial:HiddenLayers=5"),
        "mlp_linear": ("MLP", SHORT + "NeuronType=linear:VarTransform=N:UseRegulator"),
        "cuts": ("Cuts", CUTS + "0:VarProp=FSmart:VarProp[1]=NotEnforced"),
        "cuts_pca": ("Cuts", CUTS + ":VarProp=FSmart:VarTransform=P"),
        "refused_fisher_cuts": ("BDT", FEW + "UseFisherCuts:MinLinCorrForFisher=0"),
        "refused_knn": ("KNN", ""),
    },
    "Regression": {
        "regression_gradient": ("BDT", FEW + "BoostType=Grad:Shrinkage=0.3"),
        "regression_normalised": ("BDT", FEW + "BoostType=Grad:VarTransform=N"),
        "regression_bagging": ("BDT", FEW + "BoostType=Bagging:VarTransform=D"),
        "regression_adaboost": ("BDT", "NTrees=20:BoostType=AdaBoostR2:MinNodeSize=5"),
        "regression_ld": ("LD", "VarTransform=N,D"),
        "regression_mlp": ("MLP", SHORT + "NeuronType=tanh:VarTransform=G,N"),
    },
    "Multiclass": {
        "multiclass_gradient": ("BDT", FEW + "BoostType=Grad:VarTransform=D"),
        "multiclass_mlp": ("MLP", SHORT + "NeuronType=tanh:VarTransform=N"),
    },
}  # fmt: skip


def toy(n_events, label, seed):
    """Two correlated variables, a skewed one and a count; then a target."""
    rng = np.random.default_rng([seed, label])
    a = rng.normal(1 - label, 1 + 0.3 * label, n_events)
    b = 0.5 * a + rng.normal(0.4 * label, 1, n_events)
    c = rng.gamma(2 + label, 3, n_events)
    count = rng.poisson(2 + label, n_events)
    return np.column_stack([a, b, c, count, 50 + 5 * a * b + c]).astype(np.float32)


def reader_responses(tmva, path, events):
    """TMVA::Reader's answers; cuts are read at 50% signal efficiency."""
    setup = ElementTree.parse(path).getroot()
    reader = tmva.Reader("Silent")
    values = [array.array("f", [0]) for _ in range(events.shape[1])]
    for variable, value in zip(setup.find("Variables"), values, strict=True):
        reader.AddVariable(variable.get("Expression"), value)
    unused = array.array("f", [0])
    for spectator in setup.findall("Spectators/Spectator"):
        reader.AddSpectator(spectator.get("Expression"), unused)
    reader.BookMVA("method", str(path))
    respond = {
        "Classification": lambda: reader.EvaluateMVA("method", 0.5),
        "Regression": lambda: reader.EvaluateRegression("method")[0],
        "Multiclass": lambda: list(reader.EvaluateMulticlass("method")),
    }[setup.find("GeneralInfo/Info[@name='AnalysisType']").get("value")]
    responses = []
    for event in events:
        for value, x in zip(values, event, strict=True):
            value[0] = x
        responses.append(respond())
    return np.array(responses)


def train(root, task, bookings):
    tmva = root.TMVA
    factory = tmva.Factory("job", f"Silent:!DrawProgressBar:AnalysisType={task}")
    loader = tmva.DataLoader(task)
    for name in "abc":
        loader.AddVariable(name, "F")
    loader.AddVariable("jets := n + 1", "I")
    loader.AddSpectator("twice := 2*a")
    classes = {"Classification": ["Signal", "Background"], "Multiclass": ["b", "c", "light"]}
    if task == "Regression":
        loader.AddTarget("t")
    trees = []
    for label, name in enumerate(classes.get(task, ["Regression"])):
        trees.append(root.TNtuple(name, name, "a:b:c:n:t"))
        for event in toy(800, label, seed=1):
            trees[-1].Fill(*map(float, event))
        loader.AddTree(trees[-1], name)
    loader.PrepareTrainingAndTestTree("", "SplitMode=Alternate:NormMode=EqualNumEvents")
    for name, (kind, options) in bookings.items():
        factory.BookMethod(loader, kind, name, options)
    factory.TrainAllMethods()
    return {name: Path(task, "weights", f"job_{name}.weights.xml") for name in bookings}


def as_npy(values):
    buffer = io.BytesIO()
    np.save(buffer, values)
    return buffer.getvalue()


def main(command):
    import ROOT

    if command == "read":
        for path in Path().glob("*.xml"):
            responses = reader_responses(ROOT.TMVA, path, np.load(path.with_suffix(".events.npy")))
            np.save(path.with_suffix(".responses.npy"), responses)
        return
    events = np.vstack([toy(50, label, seed=2) for label in range(3)])[:, :4] + np.float32(
        [0, 0, 0, 1]
    )
    events[:4, :3] *= np.float32([[6], [-6], [3], [-3]])  # beyond the range of the training
    with zipfile.ZipFile("made_by_tmva.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("events.npy", as_npy(events))
        for task, bookings in BOOKINGS.items():
            for name, path in train(ROOT, task, bookings).items():
                private = r'\s*<Info name="(Creator|Date|Host|Dir)".*'
                archive.writestr(f"{name}.xml", re.sub(private, "", path.read_text()))
                archive.writestr(f"{name}.npy", as_npy(reader_responses(ROOT.TMVA, path, events)))


if __name__ == "__main__":
    main(sys.argv[1])
