"""`lsp`."""

import os
import sys

import click

from footlight.cli.options import require_extra


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, help="As clients ask; there is no other way.")
def lsp(stdio: bool) -> None:
    """Serve an editor as a language server, on stdin and stdout."""
    require_extra("lsp", "pygls", "the language server is not installed")
    # What a plug-in or a driver prints, or reads, must not get into the protocol.
    messages_in, messages_out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(sys.stderr.fileno(), 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    from footlight.lsp.server import Server

    Server().serve(messages_in, messages_out)
