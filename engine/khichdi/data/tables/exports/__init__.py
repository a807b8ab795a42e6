"""The files of known tools and apps. To add one, write an `Export` in a file of its own, and name it here."""

from khichdi.data.tables.exports.doccano import Doccano
from khichdi.data.tables.exports.export import Export
from khichdi.data.tables.exports.fasttext import FastText
from khichdi.data.tables.exports.label_studio import FlatLabelStudio, LabelStudio
from khichdi.data.tables.exports.prodigy import Prodigy
from khichdi.data.tables.exports.telegram import Telegram
from khichdi.data.tables.exports.twitter import Twitter
from khichdi.data.tables.exports.whatsapp import WhatsApp
from khichdi.data.tables.exports.youtube import YouTube
from khichdi.data.tables.table import Table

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
