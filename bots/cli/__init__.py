"""The `footnote` command. Nothing heavy is imported until the arguments name a command."""

from collections.abc import Sequence

from bots.cli.arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        from bots.cli.process import execute

        return execute(args)
    except KeyboardInterrupt:
        return 130
