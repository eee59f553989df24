"""A helper process: parses one file at a time, where a crash or a greedy parser harms nothing else.

A request is a line of JSON followed by the content; an answer is a line with its size followed by JSON.
"""

import json
import os
import resource
import signal
import sys

from research_core.errors import NeedsLogin, Unreadable
from research_core.reading.formats import parse
from research_core.reading.limits import MAX_MEMORY, MAX_SECONDS, MEBIBYTE

RETIRING_SIZE = 150 * MEBIBYTE
"""A helper that has grown past this is replaced, which gives its memory back."""


def answer(content: bytes, url: str, content_type: str) -> dict[str, object]:
    try:
        return {"document": parse(content, url, content_type)}
    except Unreadable as error:
        return {"error": str(error), "login": isinstance(error, NeedsLogin)}
    except MemoryError:
        return {"error": f"Reading the file needs more than {MAX_MEMORY // MEBIBYTE} MiB of memory."}
    except Exception as error:
        return {"error": f"The file is damaged or in a form that cannot be read ({type(error).__name__})."}


def serve() -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.setrecursionlimit(10_000)
    # What a library prints must not get among the answers.
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    retiring_size = max(RETIRING_SIZE, _peak_bytes())  # A process starts with its parent's peak.
    for line in requests:
        size, url, content_type = json.loads(line)
        signal.alarm(int(MAX_SECONDS) + 5)  # Ends a hang even if the parent has been killed.
        result = answer(requests.read(size), url, content_type)
        signal.alarm(0)
        result["retiring"] = _peak_bytes() > retiring_size
        body = json.dumps(result, ensure_ascii=False).encode(errors="replace")
        answers.write(b"%d\n" % len(body))
        answers.write(body)
        answers.flush()


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1024 if sys.platform == "linux" else 1)


if __name__ == "__main__":
    serve()
