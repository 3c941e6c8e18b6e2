"""The options that the gradient boosters share, so that one setting grows one kind of model."""

from collections.abc import Mapping
from typing import Any, ClassVar

from suite.methods.base import Method, TaskOption, task_option
from suite.methods.options import option
from suite.sample import Task


class Booster(Method):
    """Gradient-boosted trees, ours or a library's. Classifiers answer in log-odds."""

    task: TaskOption = task_option()
    n_estimators: int = option(400, "Boosting rounds: one tree each, or one for each class.", ge=1)
    learning_rate: float = option(0.1, "The share of each Newton step that is taken.", gt=0)
    max_depth: int | None = option(3, "The most cuts from root to leaf; None for no limit.", ge=1)
    max_leaves: int | None = option(
        None, "The most leaves in a tree. If set, trees grow leaf-wise, best split first.", ge=2
    )
    l2: float = option(1.0, "The L2 penalty on leaf values.", ge=0)
    min_hessian: float = option(1e-3, "The least sum of hessians in a leaf.", ge=0)
    min_gain: float = option(0.0, "The least gain in G²/(H + l2) that a split must bring.", ge=0)
    max_bins: int = option(255, "The most bins into which a variable is divided.", ge=2, le=255)
    row_fraction: float = option(1.0, "The share of events that each tree sees.", gt=0, le=1)
    column_fraction: float = option(1.0, "The share of variables that each tree sees.", gt=0, le=1)

    tasks: ClassVar[tuple[Task, ...]] = ("binary", "multiclass", "regression")
    accepts_missing: ClassVar[bool] = True
    warm_up_options: ClassVar[Mapping[str, Any]] = {"n_estimators": 2}
    stage_name: ClassVar[str | None] = "trees"

    @property
    def gives_log_odds(self) -> bool:
        return not self.regresses
