"""The paper's search for a rate, a number of epochs and a batch size."""

from dataclasses import replace

from khichdi.fit.tuning import import_optuna
from recipes.common.cells import Cell, Study
from recipes.lid_augmentation import paper


def searched(cell: Cell, study: Study, trials: int) -> Cell:
    """The cell with the settings that are best on dev.

    Each trial is a cell of its own, and the sampler is seeded, so a second call only reads their records.
    """
    optuna = import_optuna()
    on_dev = replace(study, out=study.out / "search", scored_on="dev")
    search = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=5))
    for number in range(1, trials + 1):
        trial = search.ask()
        trial.suggest_float("rate", *paper.RATES, log=True)
        trial.suggest_int("epochs", *paper.EPOCHS)
        trial.suggest_int("batch_size", *paper.BATCH_SIZES)
        tried = cell._replace(settings=replace(cell.settings, **trial.params))
        if not on_dev.is_done(tried):
            on_dev.run(tried, f"trial {number} of {trials}")
        search.tell(trial, on_dev.record(tried).epochs[-1][f"{paper.TASK} macro F1"])
    return cell._replace(settings=replace(cell.settings, **search.best_params), is_searched=True)
