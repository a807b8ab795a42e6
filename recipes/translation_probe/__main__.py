"""The recipe's command line."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.options import DataOption
from khichdi.cli.common.program import new_app, run
from khichdi.cli.common.scoring import TablesOption
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.storage.files import check_output_folder
from recipes.common.names import TEXT_RULES
from recipes.common.options import OutOption

app = new_app()
_BEST = 10


@app.command()
def translation_probe(
    run_dir: Annotated[Path, Argument(help="The --out folder of recipes.hindi_bengali_transfer.")],
    word: Annotated[str | None, Option(metavar="HINDI", help="Print this word's best translations, and stop.")] = None,
    on_dev: Annotated[bool, Option("--on-dev", help="Score on the dev queries, to try settings.")] = False,
    tables: TablesOption = "text",
    data: DataOption = None,
    out: OutOption = Path("runs/translation_probe"),
) -> None:
    """Rank the paper's ten words by a run's embeddings, and test four ways of translating against a dictionary."""
    from khichdi.data.public.catalogue import data_folder, fetch_command, public_set, require_data
    from khichdi.reports.document import print_as
    from khichdi.reports.report import Report, write_results
    from khichdi.reports.sections import Page
    from khichdi.text.tokens import tokens_of
    from recipes.common.verdicts import judge_sample
    from recipes.translation_probe.methods import best_first, score_pairs
    from recipes.translation_probe.results import Results, judge_translation
    from recipes.translation_probe.ten_words import PaperRun, show_ten_words
    from recipes.translation_probe.words import LEAST_COUNT, SETS, read_answers, read_sides

    paper = PaperRun.read(run_dir)
    if out.resolve() == run_dir.resolve():
        raise InputError("--out would replace the run's own results: give another folder")
    check_output_folder(out)
    warnings = list(paper.warnings)
    results = None
    if word is None and not data and any(public_set(name).missing(data_folder(None)) for name in SETS):
        warnings.append(f"The measured test needs more data: run `{fetch_command(SETS)}`")
    else:
        folder = require_data(data, SETS)
        hindi, bengali = read_sides(folder)
        query = " ".join(tokens_of(word or "", TEXT_RULES))
        if word is not None and query not in hindi.words:
            raise InputError(f"{word!r} is not one Devanagari word that the text has {LEAST_COUNT} times or more")
        note(f"Aligning {len(hindi.words):,} Hindi and {len(bengali.words):,} Bengali words")
        scores = score_pairs(hindi, bengali, paper)
        if word is not None:
            word_scores = scores["combined"][hindi.words.index(query)]
            best = enumerate(best_first(word_scores)[:_BEST], start=1)
            rows = [[str(rank), f"{word_scores[at]:.2f}", bengali.words[at]] for rank, at in best]
            print_as(tables, lambda page: page.table(["rank", "score", query], rows))
            return
        answers = read_answers(folder, hindi.words, bengali.words, on_dev=on_dev)
        results = Results(hindi.words, bengali.words, answers, scores, "dev" if on_dev else "test")

    verdict = judge_translation(results, warnings) if paper.is_real else judge_sample(warnings)

    def show(page: Page) -> None:
        page.verdict(verdict)
        show_ten_words(page, paper)
        if results:
            results.show(page)

    print_as(tables, show)
    report = Report("Word translation from Hindi to Bengali")
    show(report)
    if results:
        results.show_examples(report)
    summary = {"data": "real" if paper.is_real else "sample", **verdict.as_json()}
    write_results(out, summary | (results.as_json() if results else {}), report)


main = partial(run, app, "python -m recipes.translation_probe")

if __name__ == "__main__":
    main()
