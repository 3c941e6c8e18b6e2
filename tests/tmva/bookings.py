"""The bookings on which our methods are held to TMVA's quality and measured against its speed."""

BOOKINGS = {
    "Cuts": "Cuts:FitMethod=MC:EffSel:SampleSize=200000:VarProp=FSmart",
    "Likelihood": "Likelihood:TransformOutput:PDFInterpol=Spline2:NSmooth=1:NAvEvtPerBin=50",
    "LikelihoodD": "Likelihood:TransformOutput:PDFInterpol=Spline2:NSmooth=5:NAvEvtPerBin=50"
    ":VarTransform=Decorrelate",
    "PDERS": "PDERS:NormTree=T:VolumeRangeMode=Adaptive:KernelEstimator=Gauss:GaussSigma=0.3"
    ":NEventsMin=400:NEventsMax=600",
    "KNN": "KNN:nkNN=20:ScaleFrac=0.8:SigmaFact=1.0:Kernel=Gaus:UseKernel=F:UseWeight=T:!Trim",
    "HMatrix": "HMatrix:VarTransform=None",
    "Fisher": "Fisher:Fisher",
    "Mahalanobis": "Fisher:Method=Mahalanobis",
    "LD": "LD:VarTransform=None",
    "MLP": "MLP:NeuronType=tanh:VarTransform=N:NCycles=600:HiddenLayers=N+5:TestRate=5"
    ":!UseRegulator",
    "CFMlpANN": "CFMlpANN:NCycles=200:HiddenLayers=N+1,N",
    "TMlpANN": "TMlpANN:NCycles=200:HiddenLayers=N+1,N:LearningMethod=BFGS:ValidationFraction=0.3",
    "BDT": "BDT:NTrees=850:MinNodeSize=2.5%:MaxDepth=3:BoostType=AdaBoost:AdaBoostBeta=0.5"
    ":UseBaggedBoost:BaggedSampleFraction=0.5:SeparationType=GiniIndex:nCuts=20",
    "BDTG": "BDT:NTrees=1000:MinNodeSize=2.5%:BoostType=Grad:Shrinkage=0.10:UseBaggedBoost"
    ":BaggedSampleFraction=0.5:nCuts=20:MaxDepth=2",
    "BRT": "BDT:NTrees=400:BoostType=Bagging:UseRandomisedTrees:UseNvars=2:MaxDepth=8"
    ":MinNodeSize=0.5%:SeparationType=GiniIndex:nCuts=20",
    "SVM": "SVM:Gamma=0.25:Tol=0.001:VarTransform=Norm",
}

# These have a closed form, so the scores themselves must agree.
CLOSED_FORM = ("HMatrix", "Fisher", "Mahalanobis", "LD")
BY_AUC = tuple(name for name in BOOKINGS if name not in (*CLOSED_FORM, "Cuts"))
CUT_EFFICIENCIES = (0.3, 0.5, 0.7, 0.9)
