"""`footnote check`: audit an exported workspace."""

from argparse import Namespace

from bots.output import inert
from research_core.audit import audit
from research_core.errors import FootnoteError


def check(args: Namespace) -> int:
    if not args.folder.is_dir():
        raise FootnoteError(f"{args.folder} is not a folder; make one with `footnote jobs export`.")
    problems = audit(args.folder)
    print(inert("\n".join(problems)) or f"Every quote and citation in {args.folder} holds.")
    return 1 if problems else 0
