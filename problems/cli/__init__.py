"""The `edakit` command: it parses, calls the library, and prints."""

import signal
import sys
import warnings

from cyclopts import App, CycloptsError

from problems.cli.process import Termination, discard, notice, prepare_streams, spare_the_collector

COMMANDS = {
    "learn": "Learn a Bayesian network from a table.",
    "query": "Ask a network about one variable, or about all.",
    "effect": "Estimate how much a treatment changes an outcome.",
    "predict": "Predict a variable for each row of a table.",
    "forecast": "Forecast the steps that follow a series.",
    "impute": "Fill the gaps in a table.",
    "sample": "Sample a table from a network.",
    "compare": "Compare two networks.",
    "knapsack": "Solve a multidimensional knapsack.",
    "study": "Compare algorithms on problems with known optima.",
}
# As shells report a process that a signal ended.
INTERRUPTED = 128 + signal.SIGINT
TERMINATED = 128 + signal.SIGTERM


def main(arguments: list[str] | None = None) -> int:
    """Run a command. A user's mistake is one line on standard error, and a non-zero status."""
    if arguments is None:  # the process is the command's own
        spare_the_collector()
    app = App(name="edakit", help="Estimation-of-distribution algorithms.", version=_version)
    for name, summary in COMMANDS.items():
        module = "rows" if name in ("impute", "predict", "forecast") else name
        app.command(f"problems.cli.{module}:{name}", name=name, help=summary)
    app.command(_compile, name="compile")
    warnings.formatwarning = lambda message, *_: f"edakit: {message}\n"
    prepare_streams()
    termination = Termination()
    try:
        with termination.handling():
            command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
            command(*bound.args, **bound.kwargs)
            sys.stdout.flush()
    except KeyboardInterrupt:
        if termination.was_received:
            return _fail("terminated", TERMINATED)
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        discard(sys.stdout)
        return 1
    except CycloptsError as error:
        error.verbose = False
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except ValueError as error:
        return _fail(str(error), 1)
    return 0


def _compile() -> None:
    """Compile now what would be compiled at its first use."""
    import problems.bayesnet.classifier
    import problems.knapsack  # noqa: F401  (each package brings its list of kernels)
    from edakit.compiled import compile_all

    compile_all()


def _version() -> str:
    from edakit import __version__

    return __version__


def _fail(message: str, status: int) -> int:
    notice("edakit: " + " ".join(message.strip().splitlines()))
    return status
