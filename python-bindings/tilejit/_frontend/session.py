"""The kernel being built on this thread, the place in its source, and its errors."""

import contextlib
import contextvars
import linecache
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._core import Error
from ._builder import Builder

Call = Callable[[Any, Sequence[Any], Mapping[str, Any]], Any]

# Stops a compile-time loop that never ends, and unrolling that no compiler could digest.
MAX_STEPS = 100_000
_MAX_CALLERS_SHOWN = 8
_HEADING = re.compile(r"(.*?):(\d+):(\d+): error: ")


class Refusal(Error):
    """An error of the front end, which does not name its place yet."""


class Place(NamedTuple):
    file: str
    line: int
    column: int

    def quote(self) -> str:
        """The source line and a caret, after a line break."""
        text = linecache.getline(self.file, self.line).rstrip()
        before = text.encode()[: self.column - 1].decode(errors="ignore")
        return f"\n{text}\n{' ' * len(before)}^" if text else ""

    def describe(self, kind: str, message: str) -> str:
        return f"{self.file}:{self.line}:{self.column}: {kind}: {message}{self.quote()}"


class Session:
    def __init__(self, name: str, place: Place, call: Call) -> None:
        self.place = place
        self.callers: list[Place] = []
        # Calls a function of the user's as the kernel would.
        self.call = call
        self.steps = 0
        # For each open run-time region, the Python objects that were made in it, by id.
        self.regions: list[dict[int, object]] = []
        self._builder = Builder(name, os.fsencode(place.file), place.line, place.column)

    @property
    def builder(self) -> Builder:
        self._builder.at(os.fsencode(self.place.file), self.place.line, self.place.column)
        return self._builder

    def count_step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise Refusal(
                f"the kernel takes more than {MAX_STEPS} steps at compile time; "
                "end this loop, or let it run over a range"
            )

    @contextlib.contextmanager
    def region(self) -> Iterator[None]:
        """Marks code that runs once now, but any number of times in the kernel."""
        self.regions.append({})
        yield
        self.regions.pop()

    def note_made(self, made: object) -> None:
        if self.regions:
            self.regions[-1][id(made)] = made

    def check_may_change(self, target: object) -> None:
        if self.regions and id(target) not in self.regions[-1]:
            raise Refusal(
                f"a {type(target).__name__} from outside cannot change under a condition or in a "
                "loop that runs at run time; assign a new one to the variable, or use tl.unroll"
            )
        # A NumPy view changes the array that it is of.
        if hasattr(target, "__array_interface__"):
            base = getattr(target, "base", None)
            if base is not None:
                self.check_may_change(base)

    def check_may_consume(self, items: object) -> None:
        if isinstance(items, Iterator) and self.regions and id(items) not in self.regions[-1]:
            raise Refusal(
                f"an iterator from outside ({type(items).__name__}) cannot advance under a "
                "condition or in a loop that runs at run time; make a list of it first, or use "
                "tl.unroll"
            )

    def explain(self, error: Exception) -> str:
        """Nothing is unwound on an error, so `place` and `callers` still say where it was."""
        if isinstance(error, Error) and _HEADING.match(str(error)):
            text = _quote_missing_line(str(error))
        elif isinstance(error, Error):
            text = self.place.describe("error", str(error))
        else:
            text = self.place.describe("error", f"{type(error).__name__}: {error}")
        notes = [caller.describe("note", "called from here") for caller in reversed(self.callers)]
        return "\n".join([text, *notes[:_MAX_CALLERS_SHOWN]])


def _quote_missing_line(message: str) -> str:
    """The builder quotes files, but not a source that only Python has, such as a notebook's."""
    heading, _, rest = message.partition("\n")
    found = _HEADING.match(heading)
    if not found or os.path.isfile(found[1]):
        return message
    quote = Place(found[1], int(found[2]), int(found[3])).quote()
    return heading + quote + (f"\n{rest}" if rest else "")


_current: contextvars.ContextVar[Session] = contextvars.ContextVar("session")


@contextlib.contextmanager
def open_session(name: str, place: Place, call: Call) -> Iterator[Session]:
    session = Session(name, place, call)
    token = _current.set(session)
    try:
        yield session
    except Exception as error:
        # The front end's own frames say nothing, but those of the user's plain Python do.
        cause = None if isinstance(error, Error | RecursionError) else error
        raise Error(session.explain(error)) from cause
    finally:
        _current.reset(token)


def current() -> Session:
    session = _current.get(None)
    if session is None:
        raise Error("tilejit.language works only while a @tilejit.kernel function is compiled")
    return session


def builder() -> Builder:
    return current().builder
