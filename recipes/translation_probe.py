"""The translation probe of Phung and Cloos (2022).

Under frozen Hindi layers, a Bengali word could learn to lie where its Hindi translation does.
If it has, the translation ranks far above chance by cosine.
"""

import json
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import khichdi
from khichdi.cli.running import new_app, run
from khichdi.console import note, print_table
from khichdi.errors import InputError

if TYPE_CHECKING:
    from khichdi import WordVectors

WORDS = {
    "country": ("देश", "দেশ"),
    "mother": ("माँ", "মা"),
    "water": ("पानी", "পানি"),
    "police": ("पुलिस", "পুলিশ"),
    "dog": ("कुत्ता", "কুকুর"),
    "girl": ("लड़की", "মেয়ে"),
    "money": ("पैसा", "টাকা"),
    "religion": ("धर्म", "ধর্ম"),
    "government": ("सरकार", "সরকার"),
    "game": ("खेल", "খেলা"),
}

app = new_app()


class Ranks(NamedTuple):
    to_bengali: int
    to_hindi: int


def rank(word: str, source: "WordVectors", translation: str, target: "WordVectors") -> int:
    """The translation's place among the target's words, by cosine with the word. The nearest is 1."""
    cosines = target.cosines(source[word])
    return 1 + int((cosines > cosines[target.words.index(translation)]).sum())


def probe(hindi: "WordVectors", bengali: "WordVectors") -> dict[str, Ranks]:
    """By English meaning, for the pairs of which both words have a vector."""
    ranks = {}
    for meaning, pair in WORDS.items():
        in_hindi, in_bengali = khichdi.tokenize(" ".join(pair))
        if in_hindi in hindi and in_bengali in bengali:
            ranks[meaning] = Ranks(
                rank(in_hindi, hindi, in_bengali, bengali), rank(in_bengali, bengali, in_hindi, hindi)
            )
    return ranks


@app.command()
def translation_probe(
    run_dir: Annotated[Path, typer.Argument(help="The --out folder of recipes.hindi_bengali_transfer.")],
) -> None:
    """Rank the true translation of ten everyday words by cosine, each way, beside chance."""
    variant, warnings = _read_run(run_dir)
    if not variant["settings"]["freeze"]:
        note("This run's layers were not frozen. The paper probes a --freeze run.")
    folder = run_dir / variant["folder"]
    hindi, bengali = (khichdi.load(folder / model).vectors for model in ("hindi-hindi", "hindi-bengali"))
    ranks = probe(hindi, bengali)
    rows = [
        [meaning, *(f"{each:,}" for each in ranks.get(meaning, ())), *["no vector"] * 2 * (meaning not in ranks), *pair]
        for meaning, pair in WORDS.items()
    ]
    if ranks:
        rows.append(["median", *(f"{median(column):,.0f}" for column in zip(*ranks.values(), strict=True))])
    rows.append(["chance", *(f"{(len(vectors) + 1) / 2:,.0f}" for vectors in (bengali, hindi))])
    print(f"The true translation's rank among {len(bengali):,} Bengali and {len(hindi):,} Hindi words; 1 is best.\n")
    # Terminals disagree on the width of Indic text, so it comes last.
    print_table(["word", "Hindi to Bengali", "Bengali to Hindi", "Hindi", "Bengali"], rows)
    for warning in warnings:
        print(f"\n{warning}")


def _read_run(run_dir: Path) -> tuple[dict[str, Any], list[str]]:
    """The run's first frozen variant, else its first; and its warnings."""
    try:
        results = json.loads((run_dir / "results.json").read_bytes())
        return max(results["variants"].values(), key=lambda each: each["settings"]["freeze"]), results["warnings"]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{run_dir} holds no finished run: make one with "
            f"`python -m recipes.hindi_bengali_transfer --freeze --out {run_dir}`"
        ) from None


def main() -> None:
    run(app, "python -m recipes.translation_probe")


if __name__ == "__main__":
    main()
