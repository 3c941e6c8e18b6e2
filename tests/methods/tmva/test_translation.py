import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import suite
from suite.catalogue import method_entry
from suite.errors import StudyError
from suite.methods.booking import Booking
from suite.methods.tmva import translate_booking
from suite.methods.tmva.shared import SHARED_RULES
from suite.methods.tmva.translation import RECIPES
from suite.metrics import roc_auc
from tests.toys import halves


def options(booking, default_type=""):
    return translate_booking(booking, default_type).options


@pytest.mark.parametrize(
    ("booking", "default_type"),
    [
        ("BDT:NTrees=400:UseBaggedBoost", "mine"),
        ("BDT : NTrees = 400 : UseBaggedBoost=T", "fisher"),
        ("ntrees=400:usebaggedboost=true:BoostType=adaboost", "bdt"),
        ("!H:!V::NTrees=400:UseBaggedBoost=kTRUE:", "kBDT"),
        ('"H:NTrees=10:"\n  "NTrees=4e2:UseBaggedBoost=1"', "TMVA::Types::kBDT"),
        ("TMVA::Types::kBDT:NTrees=400:UseBaggedGrad:MinNodeSize=5", ""),
        ("NTrees=400:UseBaggedBoost:AdaBoost:GiniIndex:NoPruning", "ROOT.TMVA.Types.kBDT"),
    ],
)
def test_all_the_ways_to_write_a_booking_mean_the_same(booking, default_type):
    expected = translate_booking("NTrees=400:UseBaggedBoost", "BDT")
    assert translate_booking(booking, default_type) == expected
    assert expected.options.items() >= {"n_estimators": 400, "bagged_fraction": 0.6}.items()


@pytest.mark.parametrize(
    ("booking", "expected"),
    [
        ("BDT", {"n_estimators": 800, "min_node_fraction": 0.05, "bagged_fraction": None}),
        ("BDT:Grad", {"boost": "gradient", "learning_rate": 1.0}),
        ("BDT:Shrinkage=0.1:AdaBoostBeta=0.2", {"learning_rate": 0.2}),
        ("BDT:Bagging:UseNvars=3", {"bagged_fraction": 0.6, "random_variables": None}),
        ("BDT:UseRandomisedTrees", {"random_variables": "sqrt", "poisson_variables": True}),
        ("BDT:MinNodeSize=2.5%:nCuts=-1", {"min_node_fraction": 0.025, "n_cuts": None}),
        ("BDT:RealAdaBoost", {"boost": "adaboost", "leaves": "purity"}),
        ("BDT:NegWeightTreatment=IgnoreNegWeightsInTraining", {"negative_weights": "drop"}),
        ("BDT:Grad:PruneMethod=CostComplexity:PruneStrength=50", {"boost": "gradient"}),
        ("Fisher:Fisher", {"variant": "fisher"}),
        ("Fisher:Mahalanobis:IgnoreNegWeightsInTraining", {"negative_weights": "drop"}),
        (
            "LD:VarTransform=G_Signal,d_AllClasses+Norm",
            {"transforms": ["gaussianise:signal", "decorrelate", "normalise"]},
        ),
        ("HMatrix:VarTransform=P_Background", {"class_transforms": ["pca"]}),
        ("MLP", {"activation": "sigmoid", "hidden_layers": "N,N-1", "max_epochs": 500}),
        ("TMlpANN:BFGS", {"solver": "bfgs", "validation_fraction": 0.5}),
        ("KNN:Kernel=Poln", {"kernel": "none"}),
        ("KNN:Kernel=Poln:UseKernel:!UseWeight", {"kernel": "polynomial", "use_weights": False}),
        ("PDERS:NEventsMin=400:NEventsMax=600", {"n_events": 500}),
        ("SVM:Kernel=MultiGauss:GammaList=1,0.5", {"gamma": [1.0, 0.5]}),
        ("Cuts:EffPDF", {"search": "genetic", "efficiencies": "pdf", "cut_min": []}),
        ("Cuts:VarProp[1]=FMax", {"force": ["none", "max"]}),
        ("Cuts:VarProp=FSmart:VarProp[1]=FMax", {"force": ["smart", "max", "smart", "..."]}),
        (
            "Cuts:CutRangeMin[1]=-1:CutRangeMax=4",
            {"cut_min": [None, -1], "cut_max": [4, 4, 4, "..."]},
        ),
        ("Likelihood:KDE:KDEFineFactor=0.3", {"interpolation": "kde", "kde_width": 1.0}),
        (
            "Likelihood:NSmoothBkg[1]=10:NSmooth=1:PDFInterpol[0]=Spline1",
            {
                "n_smooth": 1,
                "overrides": [
                    {"variable": 0, "interpolation": "spline1"},
                    {"variable": 1, "class": "background", "n_smooth": 10},
                ],
            },
        ),
        # The positional strings of 2006.
        ("MethodCuts:MC:100:AllFSmart", {"search": "scan", "force": "smart"}),
        (
            "MethodCuts:FitPDF:100:FMax::FMin",
            {"efficiencies": "pdf", "force": ["max", "none", "min"]},
        ),
        (
            "MethodLikelihood:Spline3:2:25:Decorr",
            {"n_smooth": 2, "events_per_bin": 25, "class_transforms": ["decorrelate"]},
        ),
        ("MethodCFMlpANN:5000:N:N-1", {"max_epochs": 5000, "hidden_layers": "N,N-1"}),
        (
            "MethodBDT:200:EpsilonBoost:SdivSqrtSplusB:10:0.95:30",
            {"n_estimators": 200, "boost": "epsilon", "criterion": "significance", "n_cuts": 30}
            | {"min_node_events": 10, "max_node_purity": 0.95, "max_depth": None},
        ),
    ],
)
def test_options_take_tmva_s_meaning_and_defaults(booking, expected):
    kind, translated, _ = translate_booking(booking)
    assert {key: translated[key] for key in expected} == expected
    assert Booking(kind, **translated).option_problems() == []


def test_a_word_that_is_both_a_type_and_a_value_is_read_by_its_context():
    assert translate_booking("kNN:NEventsMin=30", "PDERS").options["n_events"] == 30
    assert translate_booking("kNN:nkNN=30", "mine").kind == "knn"
    assert options("Fisher:VarTransform=D", "Fisher")["transforms"] == ["decorrelate"]


CUSTOMARY = [
    "Cuts:!H:!V:FitMethod=MC:EffSel:SampleSize=200000:VarProp=FSmart:VarTransform=PCA",
    "Cuts:FitMethod=GA:CutRangeMin[0]=-10:CutRangeMax[0]=10:VarProp[1]=FMax:Steps=30:SC_rate=5",
    "Cuts:FitMethod=SA:MaxCalls=150000:KernelTemp=IncAdaptive:InitialTemp=1e+6:UseDefaultScale",
    "Likelihood:!TransformOutput:NSmoothSig[0]=20:NSmooth=5:NAvEvtPerBin=50:VarTransform=PCA",
    "Likelihood:PDFInterpol=KDE:KDEtype=Gauss:KDEiter=Adaptive:KDEFineFactor=0.3:KDEborder=None",
    "Likelihood:PDFInterpolSig[0]=KDE:PDFInterpolBkg[0]=KDE:PDFInterpolSig[3]=Spline2",
    "PDERS:KernelEstimator=Gauss:GaussSigma=0.3:VarTransform=Decorrelate",
    "LD:CreateMVAPdfs:PDFInterpolMVAPdf=Spline2:NbinsMVAPdf=50:NsmoothMVAPdf=10",
    "Fisher:H:!V:VarTransform=Gauss",
    "MLP:NeuronType=tanh:VarTransform=N:NCycles=60:TestRate=5:TrainingMethod=BFGS:UseRegulator",
    "BDT:NTrees=40:BoostType=Bagging:SeparationType=GiniIndex:nCuts=20:UseRandomisedTrees",
    "BDT:NTrees=40:MinNodeSize=5%:VarTransform=Decorrelate",
    "BDT:NTrees=40:UseNTrainEvents=834814",
    "MLP:NCycles=50:HiddenLayers=N,N,",
]


@pytest.mark.parametrize("booking", [*RECIPES, *CUSTOMARY])
def test_customary_bookings_train(booking):
    train, (X, y) = halves(events=1200, correlation=0.2)
    model = method_entry("mine", {"tmva": booking, "n_jobs": 1}).book().fit(*train)
    assert roc_auc(y, model.decision_function(X)) > 0.8


@pytest.mark.parametrize(
    ("booking", "message"),
    [
        ("BDT:NTres=10", "NTres=10: unknown option. Did you mean 'NTrees'"),
        ("BDT:BoostType=AdaBost", "Did you mean 'AdaBoost'"),
        ("Fisher:Mahalanobi", "Did you mean 'Mahalanobis'"),
        ("BDTT:NTrees=10", "Did you mean 'BDT'"),
        ("BDT:NTrees=ten", "NTrees=ten: it should be a number"),
        ("BDT:NTrees=2.5", "whole number"),
        ("BDT:NTrees=0", "NTrees: got 0"),
        ("BDT:NTrees", "needs a value"),
        ("BDT:NTrees[0]=3", "not set for each variable"),
        ("BDT:UseBaggedBoost=maybe", "True or False"),
        ("BDT:MinNodeSize=60%", "MinNodeSize"),
        ("BDT:UseBaggedBoost:UseNTrainEvents=500", "UseNTrainEvents is not supported"),
        ("BDT:UseFisherCuts", "UseFisherCuts=True is not supported"),
        ("BDT:PruneMethod=CostComplexity:PruneStrength=-1", "PruneMethod=CostComplexity is not"),
        ("BDT:BoostType=AdaCost", "BoostType=AdaCost is not supported"),
        ("Fisher:Boost_Num=20:Boost_Transform=log", "Boost_Num=20 is not supported"),
        ("MLP:NeuronInputType=sqsum", "NeuronInputType=sqsum is not supported"),
        ("LD:VarTransform=N(var1)", "VarTransform=N(var1) is not supported"),
        ("LD:VarTransform=Decorelate", "Did you mean 'Decorrelate'"),
        ("PDEFoam:TailCut=0.001", "PDEFoam has no counterpart"),
        ("KNN:UseLDA:nKN=3", "2 problems"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(booking, message):
    with pytest.raises(StudyError, match=re.escape(message)):
        translate_booking(booking)


def test_an_approximation_warns_and_printing_options_do_not():
    with pytest.warns(UserWarning, match="FitMethod=SA is mapped to its nearest"):
        suite.book_tmva("Cuts", "FitMethod=SA")
    with pytest.warns(UserWarning, match="LearningRate has no effect"):
        suite.book_tmva("MLP", "LearningRate=0.1")
    with warnings.catch_warnings(action="error"):
        suite.book_tmva("MLP", "H:V:VerbosityLevel=Debug:TestRate=5:LearningRate=0.02")


@st.composite
def bookings(draw):
    tmva_type = draw(st.sampled_from(list(RECIPES)))
    rules = {**RECIPES[tmva_type].rules, **SHARED_RULES}
    words = [*rules, *(choice for rule in rules.values() for choice in rule.choices)]
    values = st.sampled_from([*words, "", "0", "-1", "3", "0.5", "1e400", "5%", "T", "N,D"])
    forms = st.sampled_from(["{}={}", "{}[2]={}", "{}", "!{}", "{1}"])
    fields = st.builds(str.format, forms, st.sampled_from(list(rules)), values)
    return ":".join([tmva_type, *draw(st.lists(fields, max_size=3))])


@given(bookings())
@settings(max_examples=400, derandomize=True, deadline=None)
def test_any_string_translates_or_gets_a_message(booking):
    try:
        kind, translated, _ = translate_booking(booking)
    except StudyError:
        return
    assert translated.keys() <= Booking(kind).get_params().keys()
