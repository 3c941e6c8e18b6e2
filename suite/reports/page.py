"""The report's one HTML file."""

from suite.reports.results import Results


def render(results: Results) -> str:
    import html

    from suite.reports.verdict import sentences

    return "<!doctype html>" + "".join(f"<p>{html.escape(s)}</p>" for s in sentences(results))
