"""How a recipe's report opens."""

from collections.abc import Mapping, Sequence

from khichdi.evaluation.paired import Difference
from khichdi.evaluation.verdict import Verdict


def judge_gains(subject: str, gains: Mapping[str, Difference], warnings: Sequence[str], if_none: str) -> Verdict:
    """A gain counts if its whole interval is on one side of zero. `if_none` is the next step where there is none."""
    if not gains:
        return Verdict(f"Nothing here shows whether {subject} helps.", if_none, warnings)
    helped = sum(gain.low > 0 for gain in gains.values())
    hurt = sum(gain.high < 0 for gain in gains.values())
    comparisons = "comparisons" if len(gains) > 1 else "comparison"
    text = f"Of {len(gains)} {comparisons}, {subject} clearly helps in {helped} and clearly hurts in {hurt}."
    if not helped:
        return Verdict(text, f"Do without {subject}, or run more --runs to narrow the intervals.", warnings)
    best = max(gains, key=lambda name: gains[name].low)
    next_step = "Confirm that with more --runs: one comparison in twenty is clear by luck."
    return Verdict(f"{text} The surest gain is {gains[best]}, for {best}.", next_step, warnings)


def judge_sample(warnings: Sequence[str]) -> Verdict:
    return Verdict("The recipe runs, but these scores say nothing of the method.", "Run it on real data.", warnings)
