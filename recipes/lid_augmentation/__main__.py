"""The recipe's command line."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, get_args

from typer import Option

from khichdi.cli.common.options import DataOption, DeviceOption
from khichdi.cli.common.program import new_app, run
from khichdi.cli.common.scoring import TablesOption
from khichdi.cli.common.training import EpochsOption, RateOption
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.runtime.workers import join
from khichdi.settings import Settings, TagMode
from khichdi.storage.files import check_output_folder
from recipes.common import options
from recipes.common.names import NO_TAGS
from recipes.common.options import items, list_option
from recipes.lid_augmentation import paper

app = new_app()
_SETS = ["joshi", "sentimix", "icon=FILE", "bohra=FILE", "hasoc2022=FILE", "emotions=FILE"]
_USUAL_MODES = [NO_TAGS, *get_args(TagMode), "shuffled"]
_MODES = [*_USUAL_MODES, "literal-interleaved", "literal-adjacent"]


@app.command()
def study(
    sets: Annotated[list[str] | None, list_option(_SETS, "joshi", "--set")] = None,
    backbone: Annotated[list[str] | None, list_option(["What khichdi train takes"], "compact")] = None,
    tags: Annotated[list[str] | None, list_option(_MODES, "the first five")] = None,
    tagger: Annotated[str | None, Option(metavar="MODEL", help="By default ours, trained on HingLID.")] = None,
    runs: options.RunsOption = 1,
    seed: options.SeedOption = 0,
    epochs: EpochsOption = None,
    rate: RateOption = None,
    search: Annotated[bool, Option("--search", help="Choose settings on dev, within the paper's ranges.")] = False,
    trials: Annotated[int, Option(min=1, max=1000, metavar="N", help="Of each --search.")] = 10,
    on_dev: options.OnDevOption = False,
    estimate: options.EstimateOption = False,
    tables: TablesOption = "text",
    data: DataOption = None,
    out: options.OutOption = Path("runs/lid_augmentation"),
    device: DeviceOption = "auto",
) -> None:
    """Train every combination of these lists. Give a list with commas, or repeat its option.

    A cell is one combination with one seed. Finished cells are skipped,
    and the report covers all that --out holds for these sets.
    """
    from recipes.lid_augmentation.sets import ON_REQUEST, PUBLIC, read_set

    join(device)
    files = {name: file for name, _, file in (given.partition("=") for given in items(sets, ["joshi"]))}
    modes = items(tags, _USUAL_MODES)
    options.check_items(files, [*PUBLIC, *ON_REQUEST], "set")
    options.check_items(modes, _MODES, "tag mode")
    if search and (epochs or rate):
        raise InputError("--search chooses the epochs and the rate: leave them out")
    all_settings = [Settings(backbone=name, epochs=epochs, rate=rate) for name in items(backbone, ["compact"])]
    has_literal_tags = any(mode.startswith("literal") for mode in modes)
    if has_literal_tags and not all(settings.is_pretrained for settings in all_settings):
        raise InputError("literal tags need a pretrained backbone: one from scratch has never met those words")
    rows = {name: read_set(name, file, data) for name, file in files.items()}
    check_output_folder(out)

    from khichdi.model.folders import open_tagger
    from recipes.common.cells import Cell, Corpus, Study
    from recipes.common.estimate import runnable
    from recipes.lid_augmentation.results import publish
    from recipes.lid_augmentation.search import searched
    from recipes.lid_augmentation.tags import digest_of, hinglid_tagger, taggings

    model = open_tagger(tagger) if tagger else hinglid_tagger(data, out / "tagger", device)
    whole = Study(
        corpora={name: Corpus.of(cut, [paper.TASK]) for name, cut in rows.items()},
        metric="macro-f1",
        out=out,
        scored_on="dev" if on_dev else "test",
        device=device,
        taggings=taggings(model),
        tagger_digest=digest_of(model),
    )
    cells = [Cell(*choices) for choices in product(files, all_settings, range(seed, seed + runs), modes)]
    ready, failures = runnable([cell for cell in cells if search or not whole.is_done(cell)], whole)
    if search:
        note(f"The search adds up to {trials} times that. Its learning rates suit pretrained backbones")
    if not estimate:
        for number, cell in enumerate(ready, start=1):
            chosen = searched(cell._replace(seed=seed), whole, trials)._replace(seed=cell.seed) if search else cell
            if not whole.is_done(chosen):
                whole.run(chosen, f"cell {number} of {len(ready)}")
        publish(whole, model, failures, tables)
    options.raise_failures(failures)


main = partial(run, app, "python -m recipes.lid_augmentation")

if __name__ == "__main__":
    main()
