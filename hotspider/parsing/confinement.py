"""Runs a parser in a child process, where its time and memory can be limited and it stalls nothing else."""

import os
import pickle
import pkgutil
import subprocess
import sys
import threading
from typing import Any

from hotspider.errors import Cause, SourceError

MAX_MEMORY = 1024**3

_children = threading.BoundedSemaphore(os.cpu_count() or 1)


def confined(function: str, *arguments: object, what: str, timeout: float) -> Any:
    """Call `module:function`, which reads `what`. It blocks, so call it in a thread. Raises SourceError."""
    command = [sys.executable, "-P", "-m", __name__, function]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}  # this package may be in an egg
    try:
        with _children:
            done = subprocess.run(
                command, input=pickle.dumps(arguments), capture_output=True, timeout=timeout, env=environment
            )
    except subprocess.TimeoutExpired:
        raise SourceError(Cause.TIMEOUT, f"Reading the {what} took more than {timeout:g} s.") from None
    if done.returncode:
        message = f"The {what} is damaged, or needs over {MAX_MEMORY >> 30} GB of memory to read."
        raise SourceError(Cause.UNREADABLE, message)
    result, refusal = pickle.loads(done.stdout)
    if refusal:
        raise SourceError(*refusal)
    return result


def _serve_call(function: str) -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if hard == resource.RLIM_INFINITY or hard > MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    result = refusal = None
    try:
        result = pkgutil.resolve_name(function)(*pickle.load(sys.stdin.buffer))
    except SourceError as error:
        refusal = error.cause, error.message, error.advice
    pickle.dump((result, refusal), sys.stdout.buffer)


if __name__ == "__main__":
    _serve_call(sys.argv[1])
