"""The export formats. A new one is a module and a line here."""

from rubrika.exports.formats import fasttext, jsonl, kaldi, parquet, text

FORMATS = {
    "text": text.FORMAT,
    "jsonl": jsonl.FORMAT,
    "parquet": parquet.FORMAT,
    "fasttext": fasttext.FORMAT,
    "kaldi": kaldi.FORMAT,
}
