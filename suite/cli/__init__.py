"""The `suite` command: parse, call, print. Heavy imports stay inside the commands."""

import atexit
import gc
import sys

import typer

from suite.cli.apply import apply, export
from suite.cli.catalogue import list_catalogue
from suite.cli.check import check
from suite.cli.generate import generate
from suite.cli.init import init
from suite.cli.lesson import grade, lesson
from suite.cli.run import report, run
from suite.errors import SuiteError

EXIT_BAD_INPUT = 2

app = typer.Typer(
    help="Compare TMVA's classic methods with XGBoost and LightGBM, and write a report. "
    "Start with: suite run matrix",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run)
app.command()(report)
app.command("list")(list_catalogue)
app.command()(init)
app.command()(generate)
app.command()(apply)
app.command()(export)
app.command()(check)
app.command()(lesson)
app.command()(grade)


def main() -> None:
    # Most objects are the libraries' own and never die. Searching them for cycles, as they are
    # imported and again at the exit, takes a fifth of a short command's time.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="suite")
    except SuiteError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
    except MemoryError:
        print("Error: out of memory. Use fewer events or variables.", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
