"""The text of a PDF. It is read in a child process, which can be stopped and stalls nothing else."""

import json
import os
import subprocess
import sys
import threading

from hotspider.errors import Cause, SourceError

MAX_PAGES = 1000
MAX_SECONDS = 120

_readers = threading.BoundedSemaphore(os.cpu_count() or 1)


def pdf_pages(body: bytes, timeout: float = MAX_SECONDS) -> list[str]:
    """Each page's text, a line to a line. It blocks, so call it in a thread. Raises SourceError."""
    if b"%PDF-" not in body[:1024]:
        raise SourceError(Cause.UNREADABLE, "The response is not a PDF.")
    command = [sys.executable, "-P", "-m", "hotspider.parsing.pdf_reader", str(MAX_PAGES)]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}  # this package may be in an egg
    try:
        with _readers:
            done = subprocess.run(command, input=body, capture_output=True, timeout=timeout, env=environment)
    except subprocess.TimeoutExpired:
        raise SourceError(Cause.TIMEOUT, f"Reading the PDF took more than {timeout:g} s.") from None
    if done.returncode:
        raise SourceError(Cause.UNREADABLE, "The PDF is damaged, or needs too much memory to read.")
    result = json.loads(done.stdout)
    if "error" in result:
        raise SourceError(Cause(result["cause"]), result["error"])
    return list(result["pages"])
