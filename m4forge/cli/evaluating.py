"""The commands that ask a model."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from m4forge.cli.options import (
    DEFAULT_WORKSPACE,
    BaseUrlOption,
    BudgetOption,
    ColumnOption,
    ConfigOption,
    DetailOption,
    DialectOption,
    EmbedderOption,
    EmbedderSettings,
    JsonOption,
    JudgeOption,
    JudgeSettings,
    RevisionOption,
    WorkspaceOption,
    llm_section,
    reading_of,
)
from m4forge.errors import InputError, M4ForgeError

app = typer.Typer()

_Target = Annotated[
    str, typer.Argument(metavar="VERSION", help="A version, draft, or whatever `audit` reads.")
]
_Settings = Annotated[
    list[str] | None,
    typer.Option("--llm", metavar="KEY=VALUE", help="A key of a recipe's `llm`, as timeout=600."),
]
_Tasks = Annotated[list[str] | None, typer.Option(help="Only this one; repeatable.")]
_Split = Annotated[str | None, typer.Option(help="Default: all but train.")]
_Limit = Annotated[int | None, typer.Option(min=1, help="The most items of each task.")]
_ImagesIn = Annotated[
    Path | None, typer.Option(metavar="DIR", help="What a table's image paths are relative to.")
]


@app.command("eval")
def evaluate(
    target: _Target,
    model: Annotated[
        str, typer.Option(help="As its endpoint names it, or hf:NAME to run it here.")
    ],
    base_url: BaseUrlOption = None,
    concurrency: Annotated[int, typer.Option(min=1, help="Requests in flight.")] = 8,
    budget: BudgetOption = None,
    settings: _Settings = None,
    task: _Tasks = None,
    split: _Split = None,
    domain: _Tasks = None,
    limit: _Limit = None,
    ask: Annotated[
        Literal["choice", "free-form", "caption"], typer.Option(help="What the model is to give.")
    ] = "choice",
    prompt: Annotated[
        str,
        typer.Option(
            help="plain, mpf, mmrb, standard, no_reasoning, camera_augmented, concatenated, grid, "
            "overlapped or substract."
        ),
    ] = "plain",
    images: Annotated[
        Literal["all", "joined", "one", "none"], typer.Option(help="What the model is shown.")
    ] = "all",
    detail: DetailOption = None,
    dialect: DialectOption = "pixels",
    object_boxes: Annotated[
        bool, typer.Option("--object-boxes", help="Say where the objects are.")
    ] = False,
    circular: Annotated[
        bool, typer.Option("--circular", help="Ask with every rotation of the options.")
    ] = False,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="Of a reply.")] = None,
    repeat: Annotated[int, typer.Option(min=0, help="Another number asks anew.")] = 0,
    judge: JudgeOption = None,
    judge_settings: JudgeSettings = None,
    embedder: EmbedderOption = None,
    embedder_settings: EmbedderSettings = None,
    column: ColumnOption = None,
    images_in: _ImagesIn = None,
    config: ConfigOption = None,
    revision: RevisionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Run a model on a benchmark, keep its replies and score them. A rerun continues."""
    from m4forge.cli.output import print_json, progress_bars, say
    from m4forge.cli.scoring import print_scores, score_rows
    from m4forge.evaluation.protocol import Filters, protocol_of
    from m4forge.evaluation.scores import marked
    from m4forge.pipeline.evaluating import Helpers, beside, greedy_client, run_evaluation
    from m4forge.pipeline.runner import Runner
    from m4forge.pipeline.summary import spending
    from m4forge.store.workspace import Workspace

    protocol = protocol_of(
        ask=ask.replace("-", "_"),
        prompt=prompt,
        images=images,
        dialect=dialect,
        object_boxes=object_boxes,
        circular=circular,
        max_tokens=max_tokens,
        repeat=repeat,
    )
    filters = Filters(tasks=task or (), split=split, domains=domain or (), limit=limit)
    place = Workspace.at(workspace)
    own = llm_section(
        model,
        settings,
        base_url=base_url,
        concurrency=concurrency,
        budget_usd=budget,
        detail=detail,
    )
    client = greedy_client(own or {}, place, "--model")
    helpers = Helpers.of(
        beside(client, llm_section(judge, judge_settings)),
        beside(client, llm_section(embedder, embedder_settings)),
        place,
        client.budget,
    )
    reading = reading_of(column, images_in, config, split, revision)
    with progress_bars("read the benchmark") as progress:
        done = run_evaluation(
            target, client, protocol, filters, helpers, reading, place, Runner(progress)
        )
    scored = marked([done.run])
    if json:
        figures = done.run.model_dump(mode="json", include={"usage", "left_out"})
        figures["judging"] = helpers.judging and helpers.judging.model_dump()
        figures["embedding"] = helpers.embedding and helpers.embedding.model_dump()
        print_json(
            {"file": done.file, "notes": done.notes, **figures, "scores": score_rows(scored)}
        )
    else:
        print_scores(scored)
        costs = {"Model": client.usage, "Judge": helpers.judging, "Embedder": helpers.embedding}
        spent = (f"{who}: {spending(u)}; {u.cached} cached." for who, u in costs.items() if u)
        say("\n".join([*done.notes, *spent, f"Wrote {done.file}"]))
    if done.shortcoming:
        raise M4ForgeError(done.shortcoming)


@app.command()
def reward(
    target: Annotated[
        str,
        typer.Argument(help="As for eval. Without --model, a table of a scalar model's scores."),
    ],
    model: Annotated[str | None, typer.Option(help="Chooses the better of each pair.")] = None,
    base_url: BaseUrlOption = None,
    budget: BudgetOption = None,
    detail: DetailOption = None,
    settings: _Settings = None,
    task: _Tasks = None,
    split: _Split = None,
    images_in: _ImagesIn = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Say how often a reward model prefers corrected reasoning to the original."""
    from m4forge.cli.output import print_json, print_table, progress_bars, say
    from m4forge.evaluation.percentages import interval, percent
    from m4forge.evaluation.preferences import asked_pairs, listed_pairs, reward_scores
    from m4forge.evaluation.protocol import Filters
    from m4forge.pipeline.evaluating import OVER_BUDGET, greedy_client, opened
    from m4forge.pipeline.summary import spending
    from m4forge.store.workspace import Workspace

    place = Workspace.at(workspace)
    if section := llm_section(model, settings, base_url=base_url, budget_usd=budget, detail=detail):
        client = greedy_client(section, place, "--model")
        reading = reading_of(None, images_in, None, split, None)
        with progress_bars("read the benchmark") as bar, opened(target, reading, place) as found:
            cases = found[0].chosen(Filters(tasks=task or (), split=split))
            pairs = asked_pairs(cases, client, partial(bar, "ask", client.name))
        say(f"Model: {spending(client.usage)}.", err=True)
    elif Path(target).is_file():
        pairs = listed_pairs(Path(target))
    else:
        raise InputError("Name a --model, or a table with the columns `original` and `corrected`.")
    scores = reward_scores(pairs)
    if json:
        print_json([score.model_dump() for score in scores])
    else:
        print_table(
            ("Task", "Pairs", "Accuracy", "95% interval", "Ties", "Missing"),
            (
                (
                    s.task or "All",
                    s.n,
                    percent(s.accuracy),
                    interval(s.low, s.high),
                    s.ties,
                    s.missing,
                )
                for s in scores
            ),
        )
    if missing := scores[-1].missing:
        if client.usage.budget_reached:
            raise M4ForgeError(OVER_BUDGET)
        raise M4ForgeError(f"Requests failed for {missing} pairs. Run again to repeat only those.")
