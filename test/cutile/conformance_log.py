"""Writes the log of conformance.py. Every Python that it starts imports this, so it stays light."""

import functools
import importlib
import json
import os
import sys

LOG = "TILEJIT_CONFORMANCE_LOG"


def append(**fields):
    with open(os.environ[LOG], "a") as file:
        print(json.dumps(fields), file=file)


def watch_compiler():
    """Notes in the log whenever this process reaches the compiler. Every child calls this too."""
    from tilejit.cutile import _hook

    def watch(owner, name, is_reached_on_failure):
        function = getattr(owner, name)

        @functools.wraps(function)
        def watched(*arguments, **keywords):
            if is_reached_on_failure:
                append(reached=True)
            result = function(*arguments, **keywords)
            append(reached=True)
            return result

        setattr(owner, name, watched)

    def install_and_watch():
        install()
        watch(_hook, "compile_bytecode", is_reached_on_failure=True)
        driver = importlib.import_module("cuda.tile._compile")
        watch(driver, "compile_cubin", is_reached_on_failure=True)
        # A launch may use code that an earlier case compiled, or be refused by the front end.
        watch(sys.modules["cuda.tile"], "launch", is_reached_on_failure=False)

    install, _hook.install = _hook.install, install_and_watch
