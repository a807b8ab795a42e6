from khichdi.evaluation.scorecard import Scorecard

Card = Scorecard
