"""Greedy decoding of a batch in step, with every stack held in a tensor.

Only legal actions are offered. Nodes are limited in number and two nodes get at most one link,
so every sentence comes to its end.
"""

from __future__ import annotations

from functools import partial

import numpy as np
import torch
from torch import Tensor

from .encoder import Encoding
from .inventory import NO_LABEL
from .model import Draft, GraphModel, node_limit, word_span
from .stack_network import FIRST_ARC, Configurations, Nodes, StackNetwork
from .structure import QUANTIFIER_ROLES, UNDIRECTED_ROLE, Link
from .transitions import Kind

_ILLEGAL = -1e9


class BatchDecoder:
    def __init__(
        self, model: GraphModel, network: StackNetwork, encoding: Encoding, is_monotone: bool
    ) -> None:
        self.model, self.network, self.encoding = model, network, encoding
        self.inventory = model.inventory
        self.is_monotone = is_monotone
        states = encoding.states
        self.at_words, self.naming = network.word_to_node(states), network.word_to_label(states)
        self.start_keys = network.starts.key(states)
        self.rows = torch.arange(len(states), device=states.device)
        role_ids = [self.inventory.role_ids[role] for role, _ in self.inventory.relations]
        self.arc_roles = self.rows.new_tensor(role_ids).repeat_interleave(2)
        self.is_right = torch.arange(len(self.arc_roles), device=states.device) % 2 == 1

        zeros = torch.zeros_like(self.rows)
        self.buffer, self.depth, self.count, self.root, self.crossed = (
            zeros.clone() for _ in range(5)
        )
        self.previous = zeros + Kind.END
        # The rest have a column for each node, and are widened as nodes come.
        self.nodes = self._place(self.rows, zeros, zeros + NO_LABEL, [""] * len(zeros))
        self.labels = zeros[:, None].clone()
        self.stack = self.labels.clone()  # column 0 lies under every stack
        self.is_stacked, self.is_linked = self.labels.bool(), self.labels.bool()
        self.is_free = self.is_linked.new_zeros(len(zeros), 1, len(self.inventory.roles))
        self.has_role = self.is_linked.new_zeros(len(zeros), 1, 2, len(self.inventory.roles))
        self.at_reduce = torch.zeros_like(self.nodes.vectors)
        self.links: list[tuple[Tensor, Tensor]] = []

    def run(self) -> tuple[list[Draft], Tensor]:
        memory = None
        is_running = torch.ones_like(self.rows, dtype=torch.bool)
        while is_running.any():
            top = self.stack[self.rows, self.depth]
            second = self.stack[self.rows, (self.depth - 1).clamp(min=0)]
            roles = torch.cat(
                [self.has_role[self.rows, n].flatten(1) for n in (self.buffer, top)], 1
            )
            seen = self.previous, self.crossed, self.buffer, top, second, roles
            hidden, memory = self.network(
                self.nodes, Configurations(*(t[:, None] for t in seen)), memory
            )
            confidence, actions = self._legal_scores(hidden, top).log_softmax(1).max(1)
            actions = actions.masked_fill(~is_running, -1)
            self.previous, self.crossed = actions.clamp(min=0), torch.zeros_like(actions)
            self._link(actions, top, hidden, confidence)
            self.root = torch.where(actions == Kind.ROOT, self.buffer, self.root)
            self._reduce((actions == Kind.REDUCE).nonzero()[:, 0], top, hidden)
            self._push(((actions == Kind.SHIFT) | (actions == Kind.END)).nonzero()[:, 0])
            self._generate((actions == Kind.SHIFT).nonzero()[:, 0], hidden)
            is_running = (self.buffer > 0) | (self.depth > 0)
        return self._drafts()

    def _legal_scores(self, hidden: Tensor, top: Tensor) -> Tensor:
        has_buffer = self.buffer > 0
        has_room = self.count < node_limit(self.encoding.lengths)
        plain = [
            (has_buffer | (self.count == 0)) & has_room,
            has_buffer,
            top > 0,
            has_buffer & (self.root == 0),
        ]
        may_link = self.is_stacked & ~self.is_linked & has_buffer[:, None]
        arcs = self._legal_arcs(self.rows, top) & may_link[self.rows, top][:, None]
        may_link &= self.is_free.any(2) | self.is_free[self.rows, self.buffer].any(1)[:, None]
        may_link[self.rows, top] = False
        scores = self.network.action_scores(
            hidden, self.nodes, self.buffer[:, None], may_link[:, None]
        )
        is_legal = torch.cat([torch.stack(plain, dim=1), arcs, may_link], dim=1)
        return scores[:, 0].nan_to_num().masked_fill(~is_legal, _ILLEGAL)

    def _legal_arcs(self, rows: Tensor, others: Tensor) -> Tensor:
        """An arc's source must have the role in its frames, and not yet have filled it."""
        left, right = (
            self.is_free[rows, n][:, self.arc_roles] for n in (self.buffer[rows], others)
        )
        return torch.where(self.is_right, right, left)

    def _link(self, actions: Tensor, top: Tensor, hidden: Tensor, confidence: Tensor) -> None:
        rows = (actions >= FIRST_ARC).nonzero()[:, 0]
        if not len(rows):
            return
        crossed = (actions[rows] - self.network.action_count).clamp(min=0)
        others, arcs = torch.where(crossed > 0, crossed, top[rows]), actions[rows] - FIRST_ARC
        if crossed.any():
            scores = self.network.cross_arc_scores(
                hidden[rows], self.nodes.vectors[rows, others][:, None]
            )
            best = scores[:, 0].masked_fill(~self._legal_arcs(rows, others), _ILLEGAL).argmax(1)
            arcs = torch.where(crossed > 0, best, arcs)
        sources = torch.where(self.is_right[arcs], others, self.buffer[rows])
        targets = others + self.buffer[rows] - sources
        roles = self.arc_roles[arcs]
        self.has_role[rows, sources, 0, roles] = self.has_role[rows, targets, 1, roles] = True
        self.is_free[rows, sources, roles] = roles == self.inventory.role_ids.get(
            UNDIRECTED_ROLE, -1
        )
        self.is_linked[rows, others] = True
        self.previous[rows], self.crossed[rows] = FIRST_ARC + arcs, crossed
        self.links.append(
            (torch.stack([rows, sources - 1, targets - 1, arcs // 2], 1), confidence[rows])
        )

    def _reduce(self, rows: Tensor, top: Tensor, hidden: Tensor) -> None:
        self.at_reduce[rows, top[rows]] = hidden[rows, 0]
        self.is_stacked[rows, top[rows]] = False
        self.depth[rows] -= 1

    def _push(self, rows: Tensor) -> None:
        rows = rows[self.buffer[rows] > 0]
        self.depth[rows] += 1
        self.stack[rows, self.depth[rows]] = self.buffer[rows]
        self.is_stacked[rows, self.buffer[rows]] = True
        self.is_linked[rows] = False
        self.buffer[rows] = 0

    def _generate(self, rows: Tensor, hidden: Tensor) -> None:
        if not len(rows):
            return
        model, encoding = self.model, self.encoding
        before = self.nodes.starts[rows, self.count[rows]][:, None]
        starts = self.network.start_scores(
            hidden[rows], self.start_keys[rows], before, encoding.lengths[rows], self.is_monotone
        )[:, 0].argmax(1)
        naming = (self.network.labels(hidden[rows, 0]) + self.naming[rows, starts]).relu()
        allowed = encoding.allowed[rows * encoding.states.shape[1] + starts]
        labels = 1 + model.label_scorer(naming, allowed)[:, 1:].argmax(1)
        chosen = torch.stack([rows, starts, labels], 1).tolist()
        predicates = [model.predicate_at(encoding, *node) for node in chosen]
        permitted = [
            self.inventory.permitted_roles(predicate, self.inventory.labels[label])
            for predicate, (_, _, label) in zip(predicates, chosen, strict=True)
        ]

        self.count[rows] += 1
        if self.count.max() >= self.labels.shape[1]:
            self._widen()
        new = self.buffer[rows] = self.count[rows]
        for table, values in zip(
            self.nodes, self._place(rows, starts, labels, predicates), strict=True
        ):
            table[rows, new] = values[:, 0]
        self.labels[rows, new] = labels
        self.is_free[rows, new] = self.is_free.new_tensor(permitted)

    def _place(self, rows: Tensor, starts: Tensor, labels: Tensor, predicates: list[str]) -> Nodes:
        embedded = self.model.node_embedding(labels, predicates)
        parts = (t[:, None].clone() for t in (self.at_words[rows, starts], embedded, starts))
        return self.network.place_nodes(*parts)

    def _widen(self) -> None:
        def wider(table: Tensor) -> Tensor:
            more = self.at_words.shape[1] // 2 + 4
            return torch.cat([table, table.new_zeros(len(table), more, *table.shape[2:])], dim=1)

        self.nodes = Nodes._make(map(wider, self.nodes))
        for name in (
            "labels",
            "stack",
            "is_stacked",
            "is_linked",
            "is_free",
            "has_role",
            "at_reduce",
        ):
            setattr(self, name, wider(getattr(self, name)))

    def _drafts(self) -> tuple[list[Draft], Tensor]:
        states, starts = self.encoding.states, self.nodes.starts[:, 1:]
        reduced = torch.cat([self.nodes.vectors, self.at_reduce], dim=-1)[:, 1:]
        lasts = self.network.end_scores(reduced, states, starts, self.encoding.lengths).argmax(-1)
        links: list[list[Link]] = [[] for _ in self.rows]
        if self.links:
            made, confidence = (torch.cat(parts) for parts in zip(*self.links, strict=True))
            for row, source, target, relation in made[
                confidence.argsort(descending=True, stable=True)
            ].tolist():
                links[row].append(Link(source, target, *self.inventory.relations[relation]))
        drafts = []
        columns = self.count, self.labels[:, 1:], starts, lasts, self.root
        for row, (n, labels, firsts, ends, root) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        ):
            spans = [word_span(firsts[i], ends[i], states.shape[1]) for i in range(n)]
            top = root - 1 if root else None
            fallback = partial(self._nearness, n)
            drafts.append(
                Draft(labels[:n], firsts[:n], spans, links[row], top, fallback, lambda *_: "EQ")
            )
        return drafts, reduced

    def _nearness(self, size: int) -> np.ndarray:
        """The decoder scores no link that it passed by, so repair binds or joins near nodes."""
        offsets = np.arange(size) - np.arange(size)[:, None]
        usable = QUANTIFIER_ROLES[self.inventory.framework], UNDIRECTED_ROLE
        costs = [0 if role in usable else np.inf for role in self.inventory.roles]
        return -np.abs(offsets - 0.25)[:, None] - np.array(costs)[:, None]
