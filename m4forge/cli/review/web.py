"""The commands for reviewing in a browser: the live page, and packets for people elsewhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from m4forge.cli.review.common import FlaggedOption, TaskOption, name_of
from m4forge.errors import InputError

if TYPE_CHECKING:
    from m4forge.review.packets.packing import Packed

app = typer.Typer()

_Days = Annotated[
    int, typer.Option(min=0, max=365, help="How long others are not handed these items.")
]


@app.command()
def web(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    reviewer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Once for each person. Default: your login name."),
    ] = None,
    task: TaskOption = None,
    show_key: Annotated[
        bool, typer.Option("--show-key", help="Show the key at once, without asking first.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Review in a browser. Prints a private link for each reviewer."""
    import os

    from m4forge.cli.output import say
    from m4forge.review.web.server import ReviewServer
    from m4forge.store.workspace import Workspace

    names = reviewer or [name_of(os.environ.get("M4FORGE_REVIEWER") or None)]
    server = ReviewServer(Workspace.at(workspace), names, port, task, answer_first=not show_key)
    for name, link in server.links.items():
        say(f"{name}: {link}")
    say("Whoever has a link reviews under its name. Ctrl+C stops the server.", err=True)
    server.run()


@app.command()
def packet(
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who it is for.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    task: TaskOption = None,
    flagged: FlaggedOption = False,
    count: Annotated[int, typer.Option(min=1, max=2000, help="At most this many items.")] = 50,
    days: _Days = 7,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Write one HTML file, without the keys, for a reviewer elsewhere."""
    from m4forge.review.leases import Filters
    from m4forge.review.packets.packing import write_packet
    from m4forge.store.workspace import Workspace

    packed = write_packet(
        Workspace.at(workspace), reviewer, out, Filters(task, flagged), count, days
    )
    _print_packed(packed, json)


@app.command()
def packets(
    cancel: Annotated[
        str | None, typer.Option(metavar="ID", help="Hand this packet's items to others.")
    ] = None,
    reissue: Annotated[
        str | None, typer.Option(metavar="ID", help="Write this packet again, to --out.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="For --reissue.")] = None,
    days: _Days = 7,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """List the packets that went out, or cancel or reissue one."""
    from m4forge.cli.output import print_json, print_table, say
    from m4forge.review.packets.packing import cancel_packet, packets_sent, reissue_packet
    from m4forge.store.workspace import Workspace

    place = Workspace.at(workspace)
    if (reissue is None) != (out is None) or None not in (cancel, reissue):
        raise InputError("Give --cancel ID, or --reissue ID with --out FILE, or neither.")
    if reissue is not None and out:
        _print_packed(reissue_packet(place, reissue, out, days), json)
        return
    if cancel is not None:
        say(f"The items of packet {cancel_packet(place, cancel)} are free again.", err=json)
    sent = packets_sent(place)
    if json:
        print_json([one._asdict() for one in sent])
    else:
        print_table(
            ("Packet", "Reviewer", "Items", "Still set aside", "Until (UTC)"),
            ((*one[:-1], f"{one.until:%Y-%m-%d %H:%M}" if one.until else "") for one in sent),
        )


def _print_packed(packed: "Packed", json: bool) -> None:
    from m4forge.cli.output import print_json, say

    if json:
        print_json(packed._asdict())
    else:
        say(
            f"Wrote {packed.items} item{'s' * (packed.items != 1)} for {packed.reviewer} to "
            f"{packed.file} ({packed.bytes / 1e6:.1f} MB). Record the file that they send back "
            "with `m4forge review import`."
        )


@app.command("import")
def import_answers(
    file: Annotated[Path, typer.Argument(help="The JSON file that a packet saved.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Record the answers to a packet."""
    from m4forge.cli.output import print_json, say
    from m4forge.review.packets.importing import import_returned
    from m4forge.store.workspace import Workspace

    done = import_returned(Workspace.at(workspace), file)
    if json:
        print_json(done._asdict())
        return
    say(
        f"{done.reviewer}: {done.accepted} accepted, {done.rejected} rejected, {done.mismatched} "
        f"missed the key and wait for someone else, {done.known} already recorded."
    )
    if done.withdrawn:
        say(f"Objections withdrawn: {done.withdrawn}.")
    for ids, why in (
        (done.doubted, "since doubted by models"),
        (done.edited, "since edited"),
        (done.gone, "no longer in the queue"),
    ):
        if ids:
            say(f"{len(ids)} left out, {why}: {', '.join(ids)}")
