"""Taking the steps of a checkpoint's journal again, with the saved solutions and outcomes."""

from collections.abc import Callable
from typing import Any

from edakit.run import any_order
from edakit.run.run import Run
from edakit.storage.journal import Entry


def _receive(run: Run, batch: Any, **outcomes: Any) -> None:
    any_order.receive(run, run.state.queue.batches[batch], **outcomes)


STEPS: dict[str, Callable[..., object]] = {
    "open": Run.open,
    "record": Run.record,
    "close": Run.close,
    "enqueue": any_order.enqueue,
    "send": lambda run: run.state.queue.hand_out(1),
    "receive": _receive,
    "add": any_order.add,
}


def replay(run: Run, entries: list[Entry]) -> None:
    context = run.context
    own = run.journal, context.budget, context.has_target
    run.journal = None
    try:
        for entry in entries:
            context.budget, context.has_target = entry.budget, entry.has_target
            for name, fields in entry.steps:
                STEPS[name](run, **fields)
    except BaseException:
        run.between_steps = False
        raise
    finally:
        run.journal, context.budget, context.has_target = own
    run.between_steps = True
