"""Where the classifiers meet the store: training, labelling, and judging the labels."""
