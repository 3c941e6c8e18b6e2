"""A small weighted sample, and what ROOT 6.38.04's TMVA answers for six events.

TMVA was trained with NormMode=EqualNumEvents, and read through TMVA::Reader.
"""

import numpy as np

TMVA_SCORES = {
    "Fisher": [0.025668, -0.026538, -0.089063, -0.179475, -0.054434, 0.17814],
    "Mahalanobis": [0.023896, -0.024706, -0.082914, -0.167084, -0.050676, 0.165841],
    "LD": [0.079627, 0.034164, -0.020285, -0.099019, 0.009871, 0.212405],
    "LD VarTransform=N,D": [-0.016586, -0.062049, -0.116498, -0.195232, -0.086342, 0.116192],
    "HMatrix": [0.457317, 0.197995, -0.06943, -0.45374, -0.035159, 0.5516],
    # The likelihoods have TransformOutput.
    "Spline0 NSmooth=2": [-0.018572, -0.012313, -0.040333, -0.075792, -0.064918, 0.016676],
    "Spline1 NSmooth=2": [-0.029325, -0.014365, -0.045198, -0.077082, -0.067067, 0.018423],
    "Spline2 NSmooth=1": [-0.027388, -0.010528, -0.043071, -0.082151, -0.068229, 0.021339],
    "NSmooth=1 NSmoothSig[0]=20 PDFInterpolBkg[1]=Spline1 NbinsSig[2]=15": [
        *(-0.031597, -0.017843, -0.047481, -0.082319, -0.06472, 0.009431)
    ],
    "KNN": [0.362929, 0.531716, 0.194471, 0.265494, 0.273053, 0.743293],
    "KNN Kernel=Poln": [0.438567, 0.643012, 0.126533, 0.075303, 0.189617, 0.787855],
}


def toy():
    rng = np.random.default_rng(7)
    y = (np.arange(4000) % 5 < 2).astype(int)
    X = rng.normal(size=(4000, 3))
    X[:, 1] += 0.5 * X[:, 0]
    X = X * (1 + 0.3 * y[:, None]) + y[:, None] * [0.8, 0.2, -0.4] + 1
    weight = rng.uniform(0.5, 1.5, 4000)
    return X.astype(np.float32), y, weight.astype(np.float32).astype(float)


def toy_scores(model):
    X, y, weight = toy()
    return model.fit(X, y, weight).decision_function(X[:6] * np.float32(0.7))
