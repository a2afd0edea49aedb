"""The thesis's parser: a recurrent decoder with hard attention, which sees its stack and buffer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..errors import UsageError
from ..nn.encoders import select
from ..nn.scorers import label_loss
from .encoder import Encoding, Settings
from .inventory import NO_LABEL, Inventory
from .model import Draft, GraphModel
from .stack_decoding import BatchDecoder
from .stack_network import FIRST_ARC, Configurations, StackNetwork
from .structure import NO_SPAN, Structure
from .transitions import IN_ORDER, MONOTONE, Kind, State, generation_words, oracle, order_nodes


@dataclass(frozen=True)
class StackSettings(Settings):
    order: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.order not in (MONOTONE, IN_ORDER):
            raise UsageError(f"order must be {MONOTONE!r} or {IN_ORDER!r}, not {self.order!r}")


@dataclass(frozen=True)
class _Targets:
    # [nodes, 5]: the label, the first and last word, and the steps that generate and pop it.
    nodes: np.ndarray
    # [steps, 7]: the first five of `Configurations`, the action, and a cross-arc's arc or -1.
    steps: np.ndarray
    roles: np.ndarray
    sorts: list[int]
    top: int | None
    index: int | None


class StackModel(GraphModel):
    kind = "stack_arc_eager_graph"
    settings_class = StackSettings

    def __init__(
        self, settings: StackSettings, words: Sequence[str], inventory: Inventory, vector_width: int
    ) -> None:
        super().__init__(settings, words, inventory, vector_width)
        widths = self.encoder.width, settings.node_width, settings.scorer_width
        self.decoder = StackNetwork(inventory, *widths)

    def make_targets(self, structure: Structure) -> _Targets:
        inventory = self.inventory
        starts = generation_words(structure)
        order = order_nodes(structure, starts, self.settings.order)
        known = [link for link in structure.links if link[2:] in inventory.relation_ids]
        structure = replace(structure, links=known).reordered(order)
        labels, sorts = self.number_nodes(structure)
        nodes = np.zeros((len(order), 5), dtype=np.int32)
        nodes[:, 0], nodes[:, 1] = labels, [starts[n] for n in order]
        nodes[:, 2] = [max(node.end - 1, NO_SPAN) for node in structure.nodes]

        actions = oracle(structure)
        has_role = np.zeros((1 + len(order), 2, len(inventory.roles)), dtype=bool)
        steps, roles = [], []
        state, previous, crossed = State(), int(Kind.END), 0
        for step, action in enumerate(actions):
            buffer = 0 if state.buffer is None else state.buffer + 1
            second, top = (node + 1 for node in [-1, -1, *state.stack[-2:]][-2:])
            seen = previous, crossed, buffer, top, second
            roles.append(has_role[[buffer, top]].ravel())
            if action.kind == Kind.SHIFT:
                nodes[state.generated, 3] = step
            elif action.kind == Kind.REDUCE:
                nodes[state.stack[-1], 4] = step
            state.apply(action)
            previous, crossed = int(action.kind), 0
            if action.role:
                link, role = state.links[-1], inventory.role_ids[action.role]
                has_role[link.source + 1, 0, role] = has_role[link.target + 1, 1, role] = True
                previous = (
                    FIRST_ARC + 2 * inventory.relation_ids[link[2:]] + (action.kind == Kind.RIGHT)
                )
                crossed = min(link[:2]) + 1 if action.depth else 0
            if crossed:
                steps.append((*seen, self.decoder.action_count + crossed, previous - FIRST_ARC))
            else:
                steps.append((*seen, previous, -1))
        return _Targets(
            nodes, np.array(steps, np.int32), np.array(roles), sorts, structure.top, structure.index
        )

    def decoder_loss(self, encoding: Encoding, targets: Sequence[_Targets]) -> Tensor:
        decoder, states = self.decoder, encoding.states
        gold_nodes = self._stacked([target.nodes for target in targets]).long()
        steps = self._stacked([target.steps for target in targets]).long()
        labels, starts, lasts, generated_at, popped_at = gold_nodes.unbind(-1)
        is_node = labels != NO_LABEL
        count, size = labels.shape

        predicates = [""] * (count * (1 + size))
        for i, target in enumerate(targets):
            for n, (label, start) in enumerate(
                target.nodes[:, :2].tolist(), start=i * (1 + size) + 1
            ):
                predicates[n] = self.predicate_at(encoding, i, start, label)
        all_labels, all_starts = (torch.nn.functional.pad(t, (1, 0)) for t in (labels, starts))
        embedded = self.node_embedding(all_labels.flatten(), predicates).view(count, 1 + size, -1)
        nodes = decoder.place_nodes(
            select(decoder.word_to_node(states), all_starts), embedded, all_starts
        )
        seen = Configurations._make(
            [*steps[..., :5].unbind(-1), self._stacked([t.roles for t in targets])]
        )
        hidden, _ = decoder(nodes, seen)

        times = torch.arange(steps.shape[1], device=self.device)
        numbers = torch.arange(1, 1 + size, device=self.device)
        is_deep = (numbers < seen.top[..., None]) & (times[:, None] <= popped_at[:, None])
        scores = decoder.action_scores(
            hidden, nodes, seen.buffer, torch.nn.functional.pad(is_deep, (1, 0))
        )
        loss = label_loss(scores, self.padded([target.steps[:, 5] for target in targets]))
        rows, columns = (steps[..., 5] >= decoder.action_count).nonzero().T
        crossed = nodes.vectors[rows, steps[rows, columns, 5] - decoder.action_count]
        arc_scores = decoder.cross_arc_scores(hidden[rows, columns][:, None], crossed[:, None])
        loss += label_loss(arc_scores, steps[rows, columns, 6])

        shifting = select(hidden, generated_at)
        is_monotone = self.settings.order == MONOTONE
        start_scores = decoder.start_scores(
            shifting, decoder.starts.key(states), all_starts[:, :-1], encoding.lengths, is_monotone
        )
        loss += label_loss(start_scores, starts.masked_fill(~is_node, -1))
        naming = decoder.labels(shifting) + select(decoder.word_to_label(states), starts)
        word_rows = starts + states.shape[1] * torch.arange(count, device=self.device)[:, None]
        loss += self.label_loss(
            encoding, naming[is_node].relu(), word_rows[is_node], labels[is_node]
        )

        reduced = torch.cat([nodes.vectors[:, 1:], select(hidden, popped_at)], dim=-1)
        ends = lasts.masked_fill(lasts == NO_SPAN, states.shape[1]).masked_fill(~is_node, -1)
        loss += label_loss(decoder.end_scores(reduced, states, starts, encoding.lengths), ends)
        return loss + self.description_loss(reduced, targets)

    def _stacked(self, arrays: Sequence[np.ndarray]) -> Tensor:
        tensors = [torch.as_tensor(array) for array in arrays]
        return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True).to(self.device)

    def decode(self, encoding: Encoding) -> tuple[list[Draft], Tensor]:
        return BatchDecoder(self, self.decoder, encoding, self.settings.order == MONOTONE).run()
