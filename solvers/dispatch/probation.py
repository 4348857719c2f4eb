"""Run a user's code on one sample at a time until it has worked once, so that a crash costs little."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from voirdire.inspect_internals import active_generate_config
from voirdire.solvers.dispatch.watching import current_sample

_CRASHES_TO_STOP = 3


@asynccontextmanager
async def on_probation(part: str) -> AsyncIterator[None]:
    """Around one sample's run of a part, such as `the judge NAME`. The task stops if the first few crash."""
    sample = current_sample()
    # In batch mode, one sample alone could take a day.
    if sample is None or active_generate_config().batch:
        yield
        return
    dispatcher, task = sample.eval.dispatcher, sample.eval.task
    subject = f"samples of {part}"
    tally = dispatcher.tally_of(task, subject)
    tally.fewest = _CRASHES_TO_STOP
    async with dispatcher.locks[f"{task.scope} {subject}"]:
        if tally.unusable == tally.total:
            # A function may make no call, and so never be stopped at one.
            if not dispatcher.keep_going and (complaint := tally.complaint()):
                while task.in_flight:
                    await dispatcher.changed()
                await dispatcher.stop(task, complaint)
            try:
                yield
            except Exception as error:
                if sample.failure is None:  # Otherwise a call failed, which is counted as such.
                    sample.failed(subject, f"{error!r:.300}")
                raise
            tally.add(None)
            return
    yield
