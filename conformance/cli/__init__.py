"""The `xgbconform` command. Each subcommand imports what it needs only when it runs, to keep --help fast."""

import argparse
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from conformance.cli import check, explain
from conformance.user_models.commands import add_commands as add_model_commands

STATUS = "exit status: 0 nothing new was found; 1 a discrepancy; 2 bad input, or no decision"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def make_parser() -> Parser:
    description = "Hold xgboost, and models trained with it, to an independent reference."
    parser = Parser(prog="xgbconform", description=description, epilog=STATUS)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    check.add_command(commands)
    add_model_commands(commands)
    explain.add_command(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    from refimpl.errors import InputError

    # Being terminated unwinds like Ctrl-C, so that no child process or partial file is left.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return options.run(options)
    except InputError as error:
        print(f"xgbconform: {' '.join(str(error).split())}", file=sys.stderr)
    except KeyboardInterrupt:
        print("xgbconform: interrupted", file=sys.stderr)
    except BrokenPipeError:
        sys.stdout = None  # the reader has gone, as after `| head`
    except Exception:
        # Python's own status for this would be 1, which here means a discrepancy.
        sys.excepthook(*sys.exc_info())
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 2
