"""What several test modules share."""

import subprocess
import sys

from pytest import approx

from spacy_genparse.dependency.trees import find_fault


def tree_of(tokens):
    """Heads count from the first token."""
    return [(token.head.i - tokens[0].i, token.dep_) for token in tokens]


def surprisals(tokens):
    return [token._.surprisal for token in tokens]


def assert_same_analysis(first, second):
    assert tree_of(first) == tree_of(second)
    assert [token.tag_ for token in first] == [token.tag_ for token in second]
    # Single-precision sums round differently in batches of different shapes.
    assert surprisals(first) == approx(surprisals(second), abs=1e-3)


def assert_is_tree(sentence):
    assert find_fault([head for head, _ in tree_of(sentence)]) is None
    assert [token.dep_ == "ROOT" for token in sentence] == [t.head == t for t in sentence]
    assert all(token.dep_ for token in sentence)


def run_python(*arguments, **options):
    """Run a new process, which must succeed, and return its output."""
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def conllu_text(block):
    """CoNLL-U from lines of "id form head deprel [misc]"; other lines stay as they are."""
    lines = []
    for line in (line.strip() for line in block.strip().splitlines()):
        if len(parts := line.split()) in (4, 5) and not line.startswith("#"):
            number, form, head, label, misc = [*parts, "_"][:5]
            line = "\t".join([number, form, "_", "_", "_", "_", head, label, "_", misc])
        lines.append(line)
    return "\n".join(lines) + "\n\n"
