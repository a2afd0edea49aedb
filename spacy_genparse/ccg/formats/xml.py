"""The XML of the C&C parser, and that of Jigg, which ccg2lambda reads."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count
from xml.sax.saxutils import quoteattr

from ..derivation import Derivation
from ..rules import TYPE_CHANGING
from .escaping import escape_controls

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


def write_candc(derivations: Iterable[Derivation]) -> Iterator[str]:
    yield _DECLARATION + "<candc>\n"
    for number, derivation in enumerate(derivations, start=1):
        yield _open("ccg", sentence=number, id=1)
        positions = count()
        for node, is_entering in derivation.walk():
            if not node.is_leaf:
                yield (
                    _open("rule", type=_rule(node), cat=node.category)
                    if is_entering
                    else "</rule>\n"
                )
            elif is_entering:
                yield _word("lf", node, next(positions), "word", "lemma")
        yield "</ccg>\n"
    yield "</candc>\n"


def write_jigg(derivations: Iterable[Derivation]) -> Iterator[str]:
    yield _DECLARATION + "<root>\n<document>\n<sentences>\n"
    for number, derivation in enumerate(derivations):
        yield _open("sentence", id=f"s{number}") + "<tokens>\n"
        for position, leaf in enumerate(derivation.leaves):
            yield _word("token", leaf, position, "surf", "base", id=f"s{number}_{position}")
        yield "</tokens>\n"
        entered = (node for node, is_entering in derivation.walk() if is_entering)
        names = {id(node): f"s{number}_sp{place}" for place, node in enumerate(entered)}
        score = derivation.score or 0.0
        yield _open("ccg", id=f"s{number}_ccg0", root=names[id(derivation)], score=f"{score:.4f}")
        # The root comes first.
        for node, start, end in reversed(list(derivation.spans())):
            category = re.sub(r"\[(\w+)\]", r"[\1=true]", node.category)
            own = {"root": "true"} if node is derivation else {}
            if node.is_leaf:
                own["terminal"] = f"s{number}_{start}"
            else:
                own |= {"child": " ".join(names[id(c)] for c in node.children), "rule": _rule(node)}
            yield _empty("span", id=names[id(node)], category=category, begin=start, end=end, **own)
        yield "</ccg>\n</sentence>\n"
    yield "</sentences>\n</document>\n</root>\n"


def _rule(node: Derivation) -> str:
    return "lex" if node.rule == TYPE_CHANGING else node.rule


def _word(element: str, leaf: Derivation, start: int, form: str, base: str, **more: str) -> str:
    word, token = leaf.word or "", leaf.token
    has_token = token is not None
    more[form], more[base] = word, (has_token and token.lemma_) or word.lower()
    entity = f"I-{token.ent_type_}" if has_token and token.ent_type_ else "O"
    known = {"pos": leaf.tag, "chunk": "O", "entity": entity, "cat": leaf.category}
    return _empty(element, start=start, span=1, **more, **known)


def _open(element: str, /, **attributes: object) -> str:
    pairs = (f"{name}={quoteattr(escape_controls(str(v)))}" for name, v in attributes.items())
    return f"<{element} {' '.join(pairs)}>\n"


def _empty(element: str, /, **attributes: object) -> str:
    return _open(element, **attributes).removesuffix(">\n") + "/>\n"
