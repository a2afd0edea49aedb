"""The `mrs_parser` component: a semantic graph for every sentence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model
from torch import Tensor

from ..errors import TrainingDataError
from ..nn import weights
from ..semantics.model import MAX_LENGTH, GraphModel
from ..semantics.node_model import NodeModel
from ..semantics.pieces import parse_in_pieces
from ..semantics.semi import Frames, read_frames
from ..semantics.structure import Structure
from . import architectures  # noqa: F401  (it registers what the config names)
from .component import PACKAGED_WEIGHTS, Gold, SentenceComponent, logger, remembered
from .extensions import register_extensions
from .graph_annotations import DEFAULT_EXTENSION, annotate
from .graph_gold import gold_graphs, score_graphs
from .sentences import Sentence
from .word_vectors import load_word_vectors

PACKAGED_SEMI = "packaged"

_find_gold = remembered(gold_graphs)


class MRSParser(SentenceComponent):
    """Parses to DMRS or EDS, whichever it was trained on."""

    factory_name = "mrs_parser"
    packaged_kind = NodeModel.kind
    model_class = GraphModel
    length_limit = MAX_LENGTH
    _has_warned = False  # of gold labels that the network lacks

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str = "mrs_parser",
        *,
        extension: str = DEFAULT_EXTENSION,
        max_length: int = 128,
        device: str = "auto",
        batch_words: int = 4000,
        scorer: Callable[..., dict[str, Any]] | None = score_graphs,
    ) -> None:
        self.extension = extension
        super().__init__(
            nlp,
            model,
            name,
            max_length=max_length,
            device=device,
            batch_words=batch_words,
            scorer=scorer,
        )

    def register_extensions(self) -> None:
        register_extensions(graph_extensions=[self.extension])

    @property
    def framework(self) -> str:
        """Loads the weights."""
        return str(self.network.inventory.framework)

    def analyse(
        self, sentences: Sequence[Sentence], vectors: Sequence[Tensor] | None
    ) -> list[Structure]:
        if not sentences:
            return []
        words = [sentence.words for sentence in sentences]
        return parse_in_pieces(
            self.network, words, vectors, max_length=self.max_length, batch_words=self.batch_words
        )

    def annotate(self, doc: Doc, analyses: Sequence[tuple[Sentence, Structure]]) -> None:
        annotate(doc, self.extension, analyses)

    def find_gold(self, example: Example, skipped: Counter[str]) -> list[Gold]:
        return _find_gold(example, skipped)

    def _loss(self, network: Any, gold: Sequence[Any], vectors: Sequence[Tensor] | None) -> Tensor:
        own = self.framework
        for graph in gold:
            if graph.structure.framework != own:
                raise TrainingDataError(
                    f"{self.name} parses to {own.upper()}, so it cannot be tuned on "
                    f"{graph.structure.framework.upper()}; initialize a new one"
                )
        if not self._has_warned and (count := network.count_unlearnable(gold)):
            self._has_warned = True
            message = "%s leaves out labels that it lacks; graphs with some in this batch: %d"
            logger.warning(message, self.name, count)
        return super()._loss(network, gold, vectors)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        semi: str | None = PACKAGED_SEMI,
        word_vectors: str | None = None,
    ) -> None:
        """`semi` is the path of a SEM-I, "packaged" for that of the English weights, or None.

        `word_vectors` names a spaCy pipeline, whose vectors the words start from.
        """
        vectors = load_word_vectors(word_vectors)

        def build(gold: Sequence[Any], vector_width: int) -> GraphModel:
            model_class = self._shim.network_class
            assert issubclass(model_class, GraphModel)
            settings, frames = self._shim.settings, self._frames(semi)
            return model_class.for_data(gold, settings, vector_width, frames, vectors)

        self._initialize(get_examples, build)

    def _frames(self, semi: str | None) -> Frames:
        if semi != PACKAGED_SEMI:
            return read_frames(semi) if semi else {}
        if self._lang != "en":
            return {}
        packaged = weights.load_file(
            PACKAGED_WEIGHTS / f"{self.factory_name}.safetensors", NodeModel
        )
        return packaged.inventory.lexicon.frames

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        return super().score(examples, **{"extension": self.extension, **settings})


@Language.factory(
    "mrs_parser",
    assigns=["token.is_sent_start", "doc.sents", "span._.mrs_graph", "doc._.mrs_graph"],
    default_config={
        "model": {"@architectures": "spacy_genparse.NodePointerGraph.v1"},
        "extension": DEFAULT_EXTENSION,
        "max_length": 128,
        "device": "auto",
        "batch_words": 4000,
        "scorer": {"@scorers": "spacy_genparse.mrs_parser_scorer.v1"},
    },
    default_score_weights={"edm_f": 1.0, "edm_p": None, "edm_r": None, "edm_props_f": 0.0},
)
def make_mrs_parser(
    nlp: Language,
    name: str,
    model: Model,
    extension: str,
    max_length: int,
    device: str,
    batch_words: int,
    scorer: Callable[..., dict[str, Any]] | None,
) -> MRSParser:
    return MRSParser(
        nlp,
        model,
        name,
        extension=extension,
        max_length=max_length,
        device=device,
        batch_words=batch_words,
        scorer=scorer,
    )
