"""The files of known tools and apps. To add one, write an `Export` in a file of its own, and name it here."""

from khichdi.tables.exports.doccano import Doccano
from khichdi.tables.exports.export import Export
from khichdi.tables.exports.fasttext import FastText
from khichdi.tables.exports.label_studio import FlatLabelStudio, LabelStudio
from khichdi.tables.exports.prodigy import Prodigy
from khichdi.tables.exports.telegram import Telegram
from khichdi.tables.exports.twitter import Twitter
from khichdi.tables.exports.whatsapp import WhatsApp
from khichdi.tables.exports.youtube import YouTube
from khichdi.tables.table import Table

EXPORTS: tuple[Export, ...] = (
    LabelStudio(),
    FlatLabelStudio(),
    Prodigy(),
    Doccano(),
    YouTube(),
    Telegram(),
    Twitter(),
    WhatsApp(),
    FastText(),
)


def export_of(table: Table) -> Export:
    """The tool that wrote a table. For any other table, an `Export` that knows nothing."""
    return next((export for export in EXPORTS if export.wrote(table)), Export())
