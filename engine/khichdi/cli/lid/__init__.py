"""`khichdi lid`"""

from khichdi.cli.common.program import new_app
from khichdi.cli.lid import evaluate, stats, tag, train

app = new_app("Tag each word with its language.")
for command in (train.train, tag.tag, evaluate.evaluate, stats.stats):
    app.command()(command)
