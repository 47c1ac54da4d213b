"""The `edakit` command: it parses, calls the library, and prints."""

import io
import os
import sys
import warnings

from cyclopts import App, CycloptsError

COMMANDS = {
    "learn": "Learn a Bayesian network from a table.",
    "sample": "Sample a table from a network.",
    "compare": "Compare two networks.",
    "knapsack": "Solve a multidimensional knapsack.",
    "study": "Run a success-ratio experiment.",
}
INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    """Run a command. A user's mistake is one line on standard error, and a non-zero status."""
    app = App(name="edakit", help="Estimation-of-distribution algorithms.", version=_version)
    for name, summary in COMMANDS.items():
        app.command(f"problems.cli.{name}:{name}", name=name, help=summary)
    warnings.formatwarning = lambda message, *_: f"edakit: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # no name may cost the answer
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
        command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except CycloptsError as error:
        error.verbose = False
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except ValueError as error:
        return _fail(str(error), 1)
    return 0


def _version() -> str:
    from edakit import __version__

    return __version__


def _fail(message: str, status: int) -> int:
    print("edakit:", " ".join(message.strip().splitlines()), file=sys.stderr)
    return status
