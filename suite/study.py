"""The study file: what to compare, on which data, and within which limits."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from suite.validation import Table

STUDY_VERSION = 1

Device = Literal["cpu", "gpu"]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
# Lets a user write one value where a list of them is allowed.
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class Sizes(Table):
    """How events are shared out. Each part is a count or a share; those left out share the rest."""

    train: Count | Share | None = None
    validation: Literal[0] | Count | Share | None = None
    test: Count | Share | None = None

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        parts = [self.train, self.validation, self.test]
        total = sum(part for part in parts if isinstance(part, float))
        if total > 1 + 1e-9:
            raise ValueError(f"the shares add up to {total:g}. Make them 1 or less.")
        return self


class Limits(Table):
    """What one cell may use. Going past a limit is a result, not an error."""

    time_s: Annotated[float, Field(gt=0)] = 3600.0
    memory_mb: Annotated[float, Field(gt=0)] | None = None


class Significance(Table):
    """How each method's working point is chosen."""

    figure: Literal["simple", "simple_with_sigma", "asimov", "asimov_with_sigma"] = "asimov"
    background_uncertainty: Annotated[float, Field(ge=0)] = 0.0
    min_effective_background: Annotated[float, Field(ge=1)] = 25.0
    min_background: Annotated[float, Field(ge=0)] = 3.0


class Exclusion(Table):
    """Leaves out each cell that matches all the keys given. In a name, `*` is any text."""

    dataset: Annotated[list[str], OneOrMore] = []
    method: Annotated[list[str], OneOrMore] = []
    device: Annotated[list[Device], OneOrMore] = []
    size: Annotated[list[Count], OneOrMore] = []
    threads: Annotated[list[Count], OneOrMore] = []

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("this would exclude every cell. Name a dataset, method or size.")
        return self


class Axes(Table):
    """The keys that a study sets for all its data sets, and that each may set for itself."""

    split: Sizes = Sizes()
    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    sizes: Annotated[list[Count], OneOrMore] = []
    devices: Annotated[list[Device], OneOrMore, Field(min_length=1)] = ["cpu"]
    threads: Annotated[list[Count], OneOrMore] = []
    repeats: Count = 1
    batch_sizes: Annotated[list[Count], OneOrMore] = []
    diagnostics: bool = True
    significance: Significance = Significance()
    systematics: bool = True
    distortion_points: Annotated[int, Field(ge=2, le=100_000)] = 400


class DatasetUse(Axes):
    """The keys of a data set's table that are for the study, not for the source of its events."""

    description: str = ""
    methods: Annotated[list[str], OneOrMore] = []
    options: dict[str, Any] = {}
    nuisances: dict[str, Any] = {}
    min_events: Count = 2000  # `scale` takes no number of events below this


class FixedModel(Table):
    """A method's table that names a TMVA weight file or a saved model, to be scored as it is."""

    weights: str
    efficiency: Annotated[float, Field(gt=0, le=1)] | None = None
    description: str = ""


class HandCuts(Table):
    """A method's table that gives a ROOT selection; without one, a generator's own is taken."""

    method: Literal["hand-cuts"] = "hand-cuts"
    selection: str = ""
    description: str = "Cuts chosen by hand"


class Study(Axes):
    """A study as written. Its data sets and methods are checked when they are resolved."""

    version: int = STUDY_VERSION
    title: str = ""
    description: str = ""
    datasets: dict[str, dict[str, Any]]
    methods: dict[str, dict[str, Any]]
    seed: int = 0
    trees: bool = False
    scale: Annotated[float, Field(gt=0)] = 1.0
    limits: Limits = Limits()
    exclude: Annotated[list[Exclusion], OneOrMore] = []

    @field_validator("version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version != STUDY_VERSION:
            raise ValueError(
                f"this release reads studies of version {STUDY_VERSION}, not {version}. "
                "Upgrade mva-suite."
            )
        return version

    @field_validator("datasets", "methods", mode="before")
    @classmethod
    def _by_name(cls, entries: Any) -> Any:
        """A list of names and of tables with a `name` means the same as a table of tables."""
        if not entries:
            raise ValueError("name at least one; `suite list` shows the catalogue.")
        if isinstance(entries, dict):
            return entries
        named: dict[str, Any] = {}
        for entry in entries if isinstance(entries, list) else [entries]:
            table = dict(entry) if isinstance(entry, dict) else {"name": entry}
            name = table.pop("name", None) or table.get("method") or table.get("dataset")
            if not isinstance(name, str):
                raise ValueError(f'{entry!r} has no name. Write "NAME" or {{ name = "NAME" }}.')
            if name in named:
                raise ValueError(f"{name!r} appears twice. Give each entry its own `name`.")
            named[name] = table
        return named
