"""Every mistake in a Python kernel raises an error that names and shows its line."""

import linecache
import runpy
import textwrap

import numpy as np
import pytest

import tilejit
import tilejit.language as tl

HEADER = """\
import heapq, itertools, math, numpy, types, tilejit, tilejit.language as tl

@tilejit.kernel
def other():
    pass

@tilejit.kernel
def wrong(x: tl.view(tl.f32, 2), n: int, *, N: tl.Constant = 8):
    t = x.load((0, 0), (4, N))
"""

# The line with "# here" must be named.
MISTAKES = {
    # Unsupported Python.
    "'try' is not supported": "try:  # here\n    pass\nfinally:\n    pass",
    "'with' is not supported": "with x:  # here\n    pass",
    "'import' is not supported": "import os  # here",
    "'class' is not supported": "class C:  # here\n    pass",
    "'global' is not supported": "global g  # here",
    "'nonlocal' is not supported": "def f():\n    nonlocal n  # here\nf()",
    "'match' is not supported": "match n:  # here\n    case 1:\n        pass",
    "'yield' is not supported": "yield t  # here",
    "':=' is not supported": "print(m := n)  # here",
    "'async def' is not supported": "async def f():  # here\n    pass",
    "'else' after a loop": "for i in range(n):  # here\n    pass\nelse:\n    pass",
    "'else' after a loop is": "while n:  # here\n    pass\nelse:\n    pass",
    "'del' of anything but": "del x[0]  # here",
    "a format specification": "print(f'{n:04}')  # here",
    "'raise' works only at compile time": "if n:\n    raise ValueError()  # here",
    "cannot return a value": "def f():\n    for i in range(n):\n        return i  # here\nf()",
    "a kernel returns nothing": "return t  # here",
    "cannot launch a kernel": "other()  # here",
    # Variables.
    "'missing' is not defined": "print(missing)  # here",
    "'y' is read before it is assigned": "print(y)  # here\ny = 1",
    "'t' was deleted": "del t\nprint(t)  # here",
    "'y' has no value on one side": "if n:\n    y = 1\nprint(y)  # here",
    "'y' is assigned in the loop in line 10": "for i in range(n):\n    y = i\nprint(y)  # here",
    "only numbers and tiles can be chosen": "y = 'a'\nif n:\n    y = 'b'\nprint(y)  # here",
    "the expression is 1 on one side": "print(1 if n else None)  # here",
    "the result is 1 on one side": "def f():\n    if n:  # here\n        return 1\nf()",
    "'y' is None before the loop": "y = None\nfor i in range(n):  # here\n    y = i\nprint(y)",
    "'y' was deleted": "y = 0\nwhile n:  # here\n    del y\nprint(y)",
    "'y', which starts as f32, needs a scalar": "y = 0.0\nfor i in range(n):  # here\n    y += t",
    "'y' mixes index and f32": "y = t\nif n:  # here\n    y = n\nprint(y)",
    "a list from outside cannot change": "y = [t]\nfor i in range(n):\n    y[0] = t  # here",
    "a list from outside cannot change under": "y = []\nif n:\n    y.append(1)  # here",
    "a set from outside": "y = {1}\nif n:\n    y |= {2}  # here",
    "cannot unpack 3 values into 2": "a, b = 1, 2, 3  # here",
    "cannot call <function lambda>": "(lambda a: a)()  # here",
    # Run-time values where Python needs its own.
    "has no single truth value": "if t > 0:  # here\n    pass",
    "the truth of <i1> is needed": "print([i for i in (1, 2) if n > i])  # here",
    "needed as a compile-time integer": "print((1, 2)[n])  # here",
    "use the functions of tilejit.language": "math.exp(t)  # here",
    "cannot be unrolled": "print([i for i in range(N)])  # here",
    "cannot iterate over": "for row in t:  # here\n    pass",
    "range takes 1 to 3": "range(n, 1, 1, 1)  # here",
    "must be a compile-time string": "assert n, f'{n}'  # here",
    "an axis must be a compile-time integer": "tl.sum(t, n)  # here",
    "needs a compile-time exponent": "n**n  # here",
    # Arguments of the language's functions.
    "expected an element type": "t.to('f16')  # here",
    "unknown rounding 'nearest'": "t.to(tl.f16, 'nearest')  # here",
    "unknown atomic 'sub'": "x.atomic('sub', (0, 0), 1)  # here",
    "not a str": "x.store((0, 0), 'a')  # here",
    "does not fit 64 bits": "n + 2**64  # here",
    "inline PTX must be": "tl.inline_ptx(1, t, tl.f32)  # here",
    "a tile cannot change": "t[0] = 1  # here",
    "too many indices": "t[0, 0, 0]  # here",
    "the index 4 is outside the tile's axis of 4": "t[4]  # here",
    "takes no step": "t[::2]  # here",
    "use load and store for a window": "x[0, :]  # here",
    "lies before the view": "x[0, -1]  # here",
    "one element cannot take": "x[0, 0] = t  # here",
    # Plain Python that fails.
    "assertion failed: 1 > 2": "assert 1 > 2  # here",
    "ValueError: mine": "raise ValueError('mine')  # here",
    "ZeroDivisionError": "print(1 // 0)  # here",
    "AttributeError": "t.size  # here",
    "TypeError: unsupported operand": "t + 'a'  # here",
    "RecursionError": "def f():\n    f()  # here\nf()",
    "steps at compile time": "while True: pass  # here",
    "cannot unroll more than": "for i in itertools.count():  # here\n    pass",
    # The builder and the verifiers.
    "'divide' does not work on index": "n / 2  # here",
    "the store needs f32, but has f64[4, N]": "x.store((0, 0), t.to(tl.f64))  # here",
    "cannot broadcast [4, N] and [8]": "y = (t\n    + 1)\ny * tl.zeros(8)  # here",
    "needs one K": "t @ t  # here",
    "not a view of f32": "x.load((0, 0), 4) + x  # here",
    "an extent of a tile must be": "tl.zeros(n)  # here",
    "known before the launch": "tl.grid(tl.block_id(0))  # here",
    "cannot be in a combiner": "tl.reduce(t, 0, 0, lambda a, b: x[0, 0])  # here",
    "tf32": "t.to(tl.tf32) * 2  # here",
    "N / 3 is not a whole number": "tl.iota(N // 3)  # here",
}


def check_refused(message, body, tmp_path):
    source = HEADER + textwrap.indent(body, "    ") + "\n"
    path = tmp_path / "wrong.py"
    path.write_text(source)
    [(number, line)] = [pair for pair in enumerate(source.split("\n"), 1) if "# here" in pair[1]]
    with pytest.raises(tilejit.Error) as failure:
        runpy.run_path(str(path))["wrong"].specialize()
    heading, quoted, caret = str(failure.value).split("\n")[:3]
    assert heading.startswith(f"{path}:{number}:")
    assert message in heading
    assert quoted == line
    assert caret.strip() == "^"


@pytest.mark.parametrize(("message", "body"), MISTAKES.items(), ids=list(MISTAKES))
def test_a_mistake_is_named_and_shown(message, body, tmp_path):
    check_refused(message, body, tmp_path)


@pytest.mark.parametrize(
    "use", ["{8: 1.0}.get(N, 9.0)", "{8: 1.0}[N]", "3 in {n, 5}", "{(n, 1): 2}", "set([n])"]
)
def test_a_run_time_value_is_no_key(use, tmp_path):
    check_refused("cannot be a key of a dict or in a set", f"{use}  # here", tmp_path)


@pytest.mark.parametrize("use", ["(n > 1) is True", "False is not (n > 1)", "n is N"])
def test_a_run_time_value_has_no_identity_to_compare(use, tmp_path):
    check_refused("'is' cannot compare", f"{use}  # here", tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "'n=%s' % n",
        "'%r %s' % (n, 1)",
        "'{}'.format(n)",
        "'{a}'.format(a=[n])",
        "str(n)",
        "repr({'n': n})",
        "str(f'{n}')",
        "format(n, '4')",
    ],
)
def test_a_run_time_value_does_not_print_as_its_type(text, tmp_path):
    check_refused("cannot become part of a string", f"print({text})  # here", tmp_path)


@pytest.mark.parametrize("region", ["if n:", "for i in range(n):"])
@pytest.mark.parametrize(
    ("made", "change"),
    [
        ("iter([1, 2])", "next(w)"),
        ("iter([1, 2])", "w.__next__()"),
        ("iter([1, 2])", "1 in w"),
        ("zip([1], [2])", "for a, b in w: print(a)"),
        ("(v for v in [1, 2])", "sum(w)"),
        ("(v for v in [1, 2])", "a, b = w"),
        ("numpy.zeros(2)", "w.fill(7.0)"),
        ("numpy.zeros(2)", "numpy.add(w, 1, out=w)"),
        ("numpy.zeros(2)", "w.reshape(1, 2)[0] = 1"),
        ("[1]", "list.append(w, 2)"),
        ("[1]", "heapq.heappush(w, 2)"),
        ("{'a': []}", "w.get('a').append(1)"),
        ("types.SimpleNamespace(a=1)", "setattr(w, 'a', 2)"),
    ],
)
def test_state_from_outside_cannot_change_at_run_time(made, change, region, tmp_path):
    check_refused("from outside", f"w = {made}\n{region}\n    {change}  # here", tmp_path)


def test_an_error_in_a_helper_shows_the_calls_that_led_there():
    def helper(tile):
        return tile & 1

    @tilejit.kernel
    def outer():
        helper(tl.zeros(4))

    with pytest.raises(tilejit.Error, match=r"(?s)tile & 1.*called from here\n *helper\(tl.zeros"):
        outer.specialize()


def test_the_compiler_names_and_shows_the_python_line():
    @tilejit.kernel(target="sm_90a")
    def quarter(*, N: tl.Constant = 8):
        print(tl.iota(N // 4))

    line = quarter.__wrapped__.__code__.co_firstlineno + 2
    with pytest.raises(tilejit.Error, match=rf"errors.py:{line}:.*N = 6\n *print\(tl.iota"):
        quarter.compile(settings={"N": 6})


def test_a_source_that_only_python_has_is_shown(monkeypatch):
    source = HEADER + "    t | t\n"
    monkeypatch.setitem(linecache.cache, "<cell>", (1, None, source.splitlines(True), "<cell>"))
    names = {}
    exec(compile(source, "<cell>", "exec"), names)
    with pytest.raises(tilejit.Error, match=r"<cell>:10:5: error: .*\n    t \| t\n    \^"):
        names["wrong"].specialize()


def test_a_kernel_needs_source():
    with pytest.raises(tilejit.Error, match="has no source"):
        tilejit.kernel(eval("lambda: None"))
    with pytest.raises(tilejit.Error, match="takes a Python function, not 3"):
        tilejit.kernel(3)


def test_a_kernel_is_what_its_file_said_when_it_was_defined(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text(HEADER)
    kernel = runpy.run_path(str(path))["wrong"]
    path.write_text("\n" + HEADER.replace("(4, N)", "(5, N)"))
    linecache.checkcache()
    assert "#tile.shape<4, N>" in kernel.text()


def test_the_language_works_only_in_the_kernel_that_is_being_built():
    kept = []

    @tilejit.kernel
    def keeps():
        kept.append(tl.block_id(0))

    @tilejit.kernel
    def uses():
        print(kept[0])

    keeps.specialize()
    with pytest.raises(tilejit.Error, match="another kernel, @keeps"):
        uses.specialize()
    with pytest.raises(tilejit.Error, match="works only while"):
        kept[0] + 1


def takes_any(*rest):
    pass


def has_default(n=1):
    pass


def has_positional_constant(N: tl.Constant):
    pass


def takes_an_option(*, device=1):
    pass


def has_unknown_annotation(x: "nowhere"):  # noqa: F821
    pass


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (takes_any, r"cannot take '\*rest'"),
        (has_default, "'n' is a run-time parameter"),
        (has_positional_constant, "'N' is a run-time parameter"),
        (takes_an_option, "'device' is an option of every kernel"),
        (has_unknown_annotation, "cannot evaluate an annotation"),
    ],
)
def test_a_bad_signature_is_refused_at_once(function, message):
    with pytest.raises(tilejit.Error, match=f"{message}.*\ndef {function.__name__}"):
        tilejit.kernel(function)


def test_bad_calls_are_refused():
    @tilejit.kernel(device="interp")
    def fill(x: tl.view(tl.f32), value, *, N: tl.Constant, mode=None):
        x.store(0, tl.full(N, value))

    x = np.zeros(4, np.float32)
    calls = {
        r"takes 2 arguments \(x, value\), not 1": lambda: fill(x),
        "needs the keyword 'N'": lambda: fill(x, 1.0),
        "has no keyword 'M'; it has N, mode, settings": lambda: fill(x, 1.0, M=4),
        "has no keyword 'n'": lambda: fill.configure(n=4),
        "'x' of kernel 'fill' is a view, but got a number": lambda: fill(1, 1.0, N=4),
        "a candidate for 'N' must be": lambda: fill(x, 1.0, N=2.5),
        "constant N must be positive": lambda: fill(x, 1.0, N=0),
        "must be hashable": lambda: fill.configure(N=4, mode={1})(x, 1.0),
        "'x'.*f64": lambda: fill(x.astype(np.float64), 1.0, N=4, grid=[1]),
        "grid": lambda: fill(x, 1.0, N=4),
        "the type of 'x' of kernel 'fill' is not known": lambda: fill.compile(N=4),
        "expected an element type": lambda: tl.view(np.float32, 2),
        "takes integers": lambda: tl.view(tl.f32, "2"),
    }
    for message, call in calls.items():
        with pytest.raises(tilejit.Error, match=message):
            call()
    fill(x, 2.0, N=4, grid=[1])
    assert x.tolist() == [2] * 4
