"""TMVA's <BinaryTree>s, to and from our forests."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from suite.methods.trees.forest import Forest, Tree, float32_cut, threshold_below
from suite.models.tmva_xml.document import Document, UnsupportedError, child

_SATURATED = 20.0  # its tanh is 1
_REGRESSION_TREES = "1"


def read_trees(document: Document) -> tuple[list[Tree], np.ndarray]:
    """The trees, whose leaves hold what TMVA takes from them, and their boost weights."""
    weights = document.weights
    if weights.get("TreeType", weights.get("AnalysisType")) == _REGRESSION_TREES:
        answer = "res"
    elif document.option("BoostType") != "grad" and document.flag("UseYesNoLeaf", True):
        answer = "nType"
    else:
        answer = "purity"
    elements = weights.findall("BinaryTree")
    if not elements:
        raise ValueError("it has no trees")
    trees = [_read_tree(child(tree, "Node"), answer, len(document.variables)) for tree in elements]
    boost_weights = np.array([tree.attrib["boostWeight"] for tree in elements], np.float32)
    return trees, boost_weights.astype(np.float64)


def _read_tree(root: Element, answer: str, n_variables: int) -> Tree:
    nodes, rows = [root], []
    for node in nodes:  # grows as it is read
        fields = node.attrib
        if int(fields["nType"]) != 0:  # a pruned node keeps its cut, so only this marks a leaf
            rows.append((0, 0.0, -1, -1, _leaf_value(fields, answer)))
            continue
        if int(fields.get("NCoef", 0)):
            raise UnsupportedError("a BDT with UseFisherCuts is not supported. Train without them")
        if not 0 <= (feature := int(fields["IVar"])) < n_variables:
            raise ValueError(f"a tree cuts on variable {feature}, of {n_variables}")
        sides = {side.attrib["pos"]: side for side in node}
        rows.append((feature, float(fields["Cut"]), len(nodes), len(nodes) + 1, 0.0))
        # cType=0 turns the cut round: then TMVA's right holds the values below it.
        nodes += [sides[side] for side in ("lr" if int(fields["cType"]) else "rl")]
    feature_of, cut, left, right, value = map(np.array, zip(*rows, strict=True))
    value = value.astype(np.float32).astype(np.float64)
    return Tree(feature_of, threshold_below(cut), left, right, value)


def _leaf_value(fields: dict[str, str], answer: str) -> float:
    if answer == "purity" and answer not in fields:  # before TMVA 4.1
        signal, background = float(fields["nS"]), float(fields["nB"])
        return signal / (signal + background) if signal + background else 0.5
    return float(fields[answer])


def with_preselection(trees: list[Tree], document: Document, saturate: bool) -> list[Tree]:
    """`DoPreselection` answers ±1 beyond some cuts. So does a sum of trees that all begin so."""
    fields = document.weights.attrib
    verdicts = [
        (variable, float(fields[f"{name}Value"]), side == "Low", sign)
        for variable in range(len(document.variables) * document.flag("DoPreselection", False))
        for side in ("Low", "High")
        for kind, sign in (("Bkg", -1), ("Sig", 1))
        if int(fields.get(name := f"Preselection{side}{kind}Var{variable}", 0))
    ]
    size = (_SATURATED if saturate else 1) / len(trees)
    for variable, cut, is_low, sign in verdicts:  # the last that applies wins, so it goes on top
        threshold = threshold_below(float32_cut(np.nextafter(cut, -np.inf) if is_low else cut))
        trees = [_under_cut(tree, variable, threshold, is_low, sign * size) for tree in trees]
    return trees


def _under_cut(tree: Tree, feature: int, threshold: np.ndarray, is_low: bool, value: float) -> Tree:
    """A new root, with a leaf of `value` on its low or high side and `tree` on the other."""
    left, right = (np.where(side < 0, -1, side + 2) for side in (tree.left, tree.right))
    return Tree(
        np.r_[feature, 0, tree.feature],
        np.r_[threshold, 0, tree.threshold],
        np.r_[1 if is_low else 2, -1, left],
        np.r_[2 if is_low else 1, -1, right],
        np.r_[0, value, tree.value],
    )


def forest_element(forest: Forest, averaged: bool) -> Element:
    """<Weights> for a forest's plain sum: of responses or, where TMVA takes a mean, of purities."""
    n_outputs = len(forest.base_score)
    if (forest.output != np.arange(forest.n_trees) % n_outputs).any():
        raise UnsupportedError("TMVA needs one tree for each class in turn. Export another method")
    tree_type = "0" if averaged else _REGRESSION_TREES
    weights = Element("Weights", NTrees=str(forest.n_trees), AnalysisType=tree_type)
    for index in range(forest.n_trees):
        tree = forest.tree(index)
        # TMVA has no starting score, except that a regression adds its first boost weight.
        value = tree.value + (forest.base_score[index] if index < n_outputs else 0)
        fields = {"type": "DecisionTree", "boostWeight": str(int(averaged)), "itree": str(index)}
        parent = SubElement(weights, "BinaryTree", fields)
        _add_nodes(parent, tree._replace(value=value * (forest.n_trees if averaged else 1)))
    return weights


def _add_nodes(root: Element, tree: Tree) -> None:
    cuts = float32_cut(tree.threshold).clip(np.finfo(np.float32).min, np.finfo(np.float32).max)
    waiting = [(root, 0, "s", 0)]
    for parent, node, side, depth in waiting:  # grows as it is written
        is_leaf, value = tree.left[node] < 0, f"{tree.value[node]:.9e}"
        element = SubElement(
            parent,
            "Node",
            pos=side,
            depth=str(depth),
            NCoef="0",
            IVar="-1" if is_leaf else str(tree.feature[node]),
            Cut="0" if is_leaf else f"{cuts[node]:.16e}",
            cType="1",
            res=value if is_leaf else "0",
            rms="0",
            purity=value if is_leaf else "0",
            nType=("1" if tree.value[node] > 0 else "-1") if is_leaf else "0",
        )
        if not is_leaf:
            waiting.append((element, tree.left[node], "l", depth + 1))
            waiting.append((element, tree.right[node], "r", depth + 1))
