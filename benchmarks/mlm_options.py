"""ML-MLM's test accuracy with each choice of reference points, and with feature weights."""

import numpy as np
from linja_table import PAPER, figures, prepared

SELECTIONS = ("random", "stratified", "spread")
WEIGHTS = (None, "kruskal", "ig")


def main():
    print(f"| set | {' | '.join(map(str, SELECTIONS + WEIGHTS))} |")
    for name in PAPER:
        data = prepared(name)
        tenth = data[0].shape[0] // 10
        row = [
            np.mean(
                [
                    figures(data, n_references=tenth, reference_selection=each, random_state=seed)[
                        1
                    ]
                    for seed in range(2)
                ]
            )
            for each in SELECTIONS
        ]
        row += [figures(data, feature_weights=each)[1] for each in WEIGHTS]
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |", flush=True)


if __name__ == "__main__":
    main()
