"""Words, stems, sentences and numbers, by language."""
