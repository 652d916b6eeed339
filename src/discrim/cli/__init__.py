"""The `discrim` command: parse, call, show."""

from discrim.cli.running import main

__all__ = ["main"]
