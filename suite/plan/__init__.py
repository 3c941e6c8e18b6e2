"""From a study's names to its cells, with every name and option checked on the way."""

from suite.plan.expand import Plan, make_plan

__all__ = ["Plan", "make_plan"]
