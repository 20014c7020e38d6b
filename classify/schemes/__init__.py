"""One set of topics for all publishers, learnt from seed words and whatever labels there are."""
