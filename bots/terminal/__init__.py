from bots.terminal.platform import Terminal

__all__ = ["Terminal"]
