"""What the components share: weights, devices, streaming, training and saving."""

from __future__ import annotations

import logging
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, cast
from weakref import WeakKeyDictionary

import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from thinc.api import Model, Optimizer, set_dropout_rate, torch2xp, xp2torch
from torch import Tensor

from ..errors import GenparseError, TrainingDataError, UsageError, WeightsError
from ..files import PathName, write_atomically
from ..nn import weights
from ..nn.batching import plan_batches, take_chunks
from ..nn.devices import check_device_setting, choose_device
from ..nn.network import Network
from .extensions import register_extensions
from .sentences import Sentence, one_sentence, split_sentences
from .shim import NetworkShim

logger = logging.getLogger("spacy")

PACKAGED_WEIGHTS = Path(__file__).parent.parent / "weights"
# `pipe` holds about this many tokens at once, however long the Docs are.
_TOKENS_AT_ONCE = 30_000
# Tuning has no `initialize` to check the data, and any one batch may be for other components.
_MAX_UPDATES_WITHOUT_GOLD = 20
_DUMMY_TEXT = ["x", "y", "z"]  # of a bare `nlp.initialize()`

Gold = tuple[Sentence, Any]  # a sentence of the predicted Doc, and what to learn for its words
FindGold = Callable[[Example, Counter[str]], list[Gold]]
Predictions = list[list[tuple[Sentence, Any]]]


class SentenceComponent(TrainablePipe):
    """A component that analyses one sentence at a time with a torch network."""

    factory_name: ClassVar[str]
    packaged_kind: ClassVar[str | None]
    model_class: ClassVar[type]  # what the component asks of its network
    length_limit: ClassVar[int]  # the highest `max_length`

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str,
        *,
        max_length: int,
        device: str,
        batch_words: int,
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        shim = model.shims[0] if model.shims else None
        if not (isinstance(shim, NetworkShim) and issubclass(shim.network_class, self.model_class)):
            raise UsageError(f"the model must be one of the architectures for {self.factory_name}")
        if not 1 <= max_length <= self.length_limit:
            raise UsageError(f"max_length must be from 1 to {self.length_limit}, not {max_length}")
        if batch_words < 1:
            raise UsageError(f"batch_words must be at least 1, not {batch_words}")
        self.register_extensions()
        self.vocab = nlp.vocab
        self.model = model
        self.name = name
        self.cfg: dict[str, Any] = {}
        self.scorer = scorer
        self.max_length = max_length
        self.batch_words = batch_words
        self.device = device
        self._lang = nlp.lang
        self._skipped: Counter[str] = Counter()
        self._updates_without_gold: int | None = 0  # None once there has been some
        if self._why_not_packaged() is None:
            self._shim.packaged = PACKAGED_WEIGHTS / f"{self.factory_name}.safetensors"

    def register_extensions(self) -> None:
        register_extensions()

    def analyse(self, sentences: Sequence[Sentence], vectors: Sequence[Tensor] | None) -> list[Any]:
        """The analysis of each sentence, which may have no words."""
        raise NotImplementedError

    def annotate(self, doc: Doc, analyses: Sequence[tuple[Sentence, Any]]) -> None:
        raise NotImplementedError

    def find_gold(self, example: Example, skipped: Counter[str]) -> list[Gold]:
        """The example's usable sentences. The others are counted in `skipped`, by reason."""
        raise NotImplementedError

    @property
    def _shim(self) -> NetworkShim:
        return cast(NetworkShim, self.model.shims[0])

    @property
    def device(self) -> str:
        """The setting: "auto", "cpu", "cuda" or "cuda:N"."""
        return self._shim.device

    @device.setter
    def device(self, setting: str) -> None:
        check_device_setting(setting)
        self._shim.device = setting

    @property
    def labels(self) -> tuple[str, ...]:
        return self._shim.labels

    @property
    def network(self) -> Any:
        """The torch network. The first use loads the packaged weights, if there are no others."""
        network = self._shim.network()
        if network is None:
            raise WeightsError(
                f"{self.name} has no weights: {self._why_not_packaged() or 'it was not trained'}. "
                f"To train it, run `genparse config {self.factory_name} > config.cfg` and then "
                "`python -m spacy train config.cfg --paths.train TRAIN --paths.dev DEV "
                f"--nlp.lang {self._lang} --output DIR`"
            )
        return network

    def _why_not_packaged(self) -> str | None:
        if self.packaged_kind is None:
            return "none are packaged for it"
        if self._lang != "en":
            return (
                f"the packaged ones are for English, and the pipeline's language is {self._lang!r}"
            )
        if self._shim.network_class.kind != self.packaged_kind:
            return "the packaged ones are for another architecture"
        if self.model.layers:
            return "the packaged ones were not trained with a tok2vec layer"
        return None

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for docs in take_chunks(stream, len, _TOKENS_AT_ONCE, batch_size):
            yield from super().pipe(docs, batch_size=len(docs))

    def predict(self, docs: Iterable[Doc]) -> Predictions:
        docs = list(docs)
        by_doc = [split_sentences(doc) for doc in docs]
        sentences = [sentence for found in by_doc for sentence in found]
        analyses = iter(self.analyse(sentences, self._predict_vectors(docs, by_doc)))
        return [[(sentence, next(analyses)) for sentence in found] for found in by_doc]

    def set_annotations(self, docs: Iterable[Doc], scores: Predictions) -> None:
        for doc, analyses in zip(docs, scores, strict=True):
            self.annotate(doc, analyses)

    def _prepare(self, sent: Span | Doc) -> tuple[Sentence, Tensor | None]:
        doc, sentence = one_sentence(sent)
        vectors = self._predict_vectors([doc], [[sentence]]) if sentence.words else None
        return sentence, None if vectors is None else vectors[0]

    def _predict_vectors(
        self, docs: list[Doc], by_doc: Sequence[Sequence[Sentence]]
    ) -> list[Tensor] | None:
        if not self.model.layers or not any(by_doc):
            return None
        listens = any(isinstance(layer, Tok2VecListener) for layer in self.model.walk())
        if listens and any(len(doc) and not doc.tensor.size for doc in docs):
            raise UsageError(
                f"{self.name} listens to a tok2vec component, which has not run on this Doc"
            )
        device = self.network.device
        return _word_rows([xp2torch(v).to(device) for v in self.model.predict(docs)], by_doc)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Build a new network for the gold data. Without any examples, keep the weights."""
        shim = self._shim
        self._initialize(
            get_examples,
            lambda gold, width: shim.network_class.for_data(gold, shim.settings, width),
        )

    def _initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        build: Callable[[Sequence[Any], int], Network],
    ) -> None:
        validate_get_examples(get_examples, f"{type(self).__name__}.initialize")
        skipped: Counter[str] = Counter()
        docs: list[Doc] = []
        gold: list[Any] = []
        for example in get_examples():
            if len(docs) < 10 and len(example.predicted):
                docs.append(example.predicted)
            gold += [item for _, item in self.find_gold(example, skipped)]
        if not gold:
            if [[token.text for token in doc] for doc in docs] == [_DUMMY_TEXT]:
                self.model.initialize(X=docs)
                return
            raise self._no_gold(skipped)
        if skipped:
            logger.warning(
                "%s trains on %d sentences; left out: %s", self.name, len(gold), _summary(skipped)
            )
        self._skipped, self._updates_without_gold = skipped, None
        self.model.initialize(X=docs)
        self._shim.replace(build(gold, self._vector_width(docs)))

    def _no_gold(self, skipped: Counter[str]) -> TrainingDataError:
        return TrainingDataError(
            f"{self.name} found no usable gold data (sentences left out: {_summary(skipped)}); "
            "if it is not meant to learn, freeze or exclude it"
        )

    def _gather_gold(self, examples: Sequence[Example]) -> list[list[Gold]]:
        skipped: Counter[str] = Counter()
        by_doc = [self.find_gold(example, skipped) for example in examples]
        if skipped.keys() - self._skipped.keys():
            logger.warning(
                "%s leaves out sentences; in this batch: %s", self.name, _summary(skipped)
            )
        self._skipped.update(skipped)
        if any(by_doc):
            self._updates_without_gold = None
        elif self._updates_without_gold is not None:
            self._updates_without_gold += 1
            if self._updates_without_gold >= _MAX_UPDATES_WITHOUT_GOLD:
                raise self._no_gold(self._skipped)
        return by_doc

    def _vector_width(self, docs: list[Doc]) -> int:
        if not self.model.layers:
            return 0
        tok2vec = self.model.layers[0]
        return tok2vec.maybe_get_dim("nO") or int(tok2vec.predict(docs)[0].shape[1])

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        if not any(len(example.predicted) for example in examples):
            return losses
        network: Network = self.network
        by_doc = self._gather_gold(examples)
        gold: list[Sized] = [item for found in by_doc for _, item in found]

        # A listener needs the whole batch in its order, and a gradient for every Doc.
        set_dropout_rate(self.model, drop)
        arrays, backprop = self.model.begin_update([example.predicted for example in examples])
        vectors = [xp2torch(a).detach().to(network.device).requires_grad_() for a in arrays or ()]
        sentences = [[sentence for sentence, _ in found] for found in by_doc]
        lengths = [len(item) for item in gold]
        with self._shim.training(drop):
            rows = _word_rows(vectors, sentences) if vectors else None
            for batch in plan_batches(lengths, self.batch_words):
                chosen = [gold[i] for i in batch]
                loss = self._loss(network, chosen, rows and [rows[i] for i in batch])
                per_word = loss / sum(lengths)
                per_word.backward()
                losses[self.name] += per_word.item()
        if vectors:
            gradients = [torch.zeros_like(v) if v.grad is None else v.grad for v in vectors]
            backprop([torch2xp(g.nan_to_num(0, 0, 0), ops=self.model.ops) for g in gradients])
        if sgd:
            self.finish_update(sgd)
        return losses

    def _loss(self, network: Any, gold: Sequence[Any], vectors: Sequence[Tensor] | None) -> Tensor:
        loss: Tensor = network.loss(gold, vectors)
        return loss

    def export_weights(self, path: PathName) -> None:
        """Write the network alone, at half precision, as the packaged weights are."""
        if self.model.layers:
            raise UsageError("a model with a tok2vec layer is not whole without it; use to_disk")
        with write_atomically(path) as file:
            file.write(weights.dump(self.network, half_precision=True))

    def from_bytes(self, bytes_data: bytes, *, exclude: Sequence[str] = ()) -> SentenceComponent:
        with self._loading(self.name):
            super().from_bytes(bytes_data, exclude=exclude)
        return self

    def from_disk(self, path: PathName, *, exclude: Sequence[str] = ()) -> SentenceComponent:
        with self._loading(str(path)):
            super().from_disk(path, exclude=exclude)
        return self

    @contextmanager
    def _loading(self, source: str) -> Iterator[None]:
        try:
            yield
        except (WeightsError, OSError) as error:
            raise WeightsError(f"{source}: {error}") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = weights.damaged(f"or do not fit the config: {error}")
            raise WeightsError(f"{source}: {cause}") from error
        self._fall_back_from_missing_device()

    def _fall_back_from_missing_device(self) -> None:
        try:
            if self.device != "auto":
                choose_device(self.device)
        except GenparseError:
            # A pipeline must open on any machine, whatever it was trained on.
            warnings.warn(
                f"{self.name}: there is no {self.device} here, so 'auto' is used", stacklevel=1
            )
            self.device = "auto"

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.vocab, self.model, self.name, self.cfg, self.scorer, attributes = state
        self.__dict__.update(attributes)
        self._fall_back_from_missing_device()
        self.register_extensions()

    def __reduce__(self) -> tuple[Any, ...]:
        state = (self.vocab, self.model, self.name, self.cfg, self.scorer, self.__dict__)
        return _new, (type(self),), state


def remembered(find: FindGold) -> FindGold:
    """Finding an Example's gold can cost as much as learning from it, so it is kept."""
    known: WeakKeyDictionary[Doc, tuple[Any, list[Gold], Counter[str]]] = WeakKeyDictionary()

    def recall(example: Example, skipped: Counter[str]) -> list[Gold]:
        reference = example.reference
        state = dict(reference.user_data), example.predicted.to_array("ORTH").tobytes()
        if reference not in known or known[reference][0] != state:
            counts: Counter[str] = Counter()
            known[reference] = state, list(find(example, counts)), counts
        _, gold, counts = known[reference]
        skipped.update(+counts)
        return list(gold)

    return recall


def _summary(skipped: Counter[str]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in skipped.most_common()) or "0"


def _new(component_class: type[SentenceComponent]) -> SentenceComponent:
    return component_class.__new__(component_class)


def _word_rows(vectors: Sequence[Tensor], by_doc: Sequence[Sequence[Sentence]]) -> list[Tensor]:
    return [
        rows[sentence.token_indices]
        for rows, sentences in zip(vectors, by_doc, strict=True)
        for sentence in sentences
    ]
