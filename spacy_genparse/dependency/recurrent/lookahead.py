"""The part of the model that may see later words: it scores arcs, labels them and tags words.

It reads the generative model's states and gives nothing back to it, so surprisal stays causal.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ...nn.encoders import LSTMLayer, prepend, select
from ...nn.packed_lstm import WordTypes
from ...nn.scorers import BiaffineScorer, PairLabeller
from .generator import Encoding
from .settings import Settings


class Lookahead(nn.Module):
    """Layers run backwards and forwards in turn, each over the two before it."""

    def __init__(
        self, settings: Settings, *, embedding_width: int, vector_width: int, relation_count: int
    ) -> None:
        super().__init__()
        self.vector_width = vector_width
        widths = [embedding_width + vector_width, settings.width]
        self.layers = nn.ModuleList()
        for _ in range(settings.lookahead_depth):
            self.layers.append(LSTMLayer(sum(widths[-2:]), settings.lookahead_width))
            widths.append(settings.lookahead_width)
        self.width = sum(widths[-2:])
        self.root = nn.Parameter(0.1 * torch.randn(self.width))
        self.arcs = BiaffineScorer(self.width, settings.scorer_width)
        self.labeller = PairLabeller(self.width, self.width, settings.scorer_width, relation_count)

    def forward(self, encoding: Encoding, vectors: Sequence[Tensor] | None) -> Tensor:
        """[sentences, root and words, width]. Missing outside vectors count as zeros."""
        embedded = encoding.embedded
        if vectors is not None:
            padded = nn.utils.rnn.pad_sequence(list(vectors), batch_first=True)
            embedded = torch.cat([embedded, padded], dim=-1)
        elif self.vector_width:
            embedded = nn.functional.pad(embedded, (0, self.vector_width))
        lengths = torch.tensor(encoding.lengths, device=embedded.device)
        outputs = [embedded, encoding.states[:, 1:]]
        for level, layer in enumerate(self.layers):
            assert isinstance(layer, LSTMLayer)
            inputs = torch.cat(outputs[-2:], dim=-1)
            # The first layer's input starts with the embedding.
            types = None if level else WordTypes(encoding.type_ids, encoding.embedded.shape[2])
            outputs.append(layer.read(inputs, lengths, backwards=level % 2 == 0, types=types))
        return prepend(self.root, torch.cat(outputs[-2:], dim=-1))

    def head_log_probs(self, states: Tensor, lengths: Sequence[int]) -> Tensor:
        """[sentences, dependent, head], over the positions of the root and the words."""
        positions = torch.arange(states.shape[1], device=states.device)
        is_padding = positions > torch.tensor(lengths, device=states.device)[:, None, None]
        is_impossible = is_padding | (positions == positions[:, None])
        scores: Tensor = self.arcs(states)
        # Not -inf, which would make the chart's unused cells NaN.
        return scores.masked_fill(is_impossible, -1e4).log_softmax(2)

    def label_scores(self, states: Tensor, heads: Tensor) -> Tensor:
        """[sentences, words, relations], given the position of each word's head, or -1."""
        positions = torch.arange(1, states.shape[1], device=states.device)
        if not self.training:
            # Dropout goes by sentence, so only now can the padding be left out.
            rows, words = (heads >= 0).nonzero().T
            chosen = heads[rows, words]
            ends = states[rows, chosen][None], states[rows, words + 1][None]
            [packed] = self.labeller(*ends, (chosen <= words)[None])
            return states.new_zeros(*heads.shape, packed.shape[1]).index_put_((rows, words), packed)
        scores: Tensor = self.labeller(
            select(states, heads.clamp(min=0)), states[:, 1:], heads < positions
        )
        return scores
