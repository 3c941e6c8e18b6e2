"""The templates of our pages. Whatever is put into one is escaped."""

import itertools
from typing import Any

import jinja2


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("suite.reports"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    numbers = itertools.count()

    def svg(panel: Any) -> Any:
        from suite.reports.svg import panel_svg  # a page without figures needs no matplotlib

        return panel_svg(panel, next(numbers))

    environment.filters |= {"svg": svg, "kind": lambda block: type(block).__name__}
    return environment.get_template(name)
