"""A small GraphSAGE-Transformer after THiGER, trained on whether a pair becomes linked."""

import numpy as np
import torch
from torch import nn

from ckm_desktop.forecast.model import months_before

SLICES, WIDTH, STEPS, BATCH = 4, 32, 500, 512


class Network(nn.Module):
    def __init__(self, concepts):
        super().__init__()
        self.identity = nn.Embedding(concepts, WIDTH - 2)
        nn.init.normal_(self.identity.weight, std=0.1)
        self.layers = nn.ModuleList(nn.Linear(2 * WIDTH, WIDTH) for _ in range(2))
        self.pair = nn.Linear(2 * WIDTH, WIDTH)
        self.position = nn.Parameter(torch.zeros(SLICES, WIDTH))
        layer = nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, dropout=0, batch_first=True)
        self.time = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        self.out = nn.Linear(WIDTH, 1)

    def states(self, neighbours, activity):
        states = torch.cat([activity, self.identity.weight.expand(SLICES, -1, -1)], dim=2)
        for layer in self.layers:
            states = torch.relu(layer(torch.cat([states, neighbours @ states], dim=2)))
        return states.transpose(0, 1)

    def forward(self, states, first, second):
        one, other = states[first], states[second]
        sequence = self.pair(torch.cat([one + other, one * other], dim=2)) + self.position
        return self.out(self.time(sequence).mean(dim=1)).squeeze(1)


def sage_scores(graph, concepts, months, first, second):
    """Logits for pairs of positions in `concepts`, trained on the last three horizons."""
    torch.manual_seed(0)
    mentions, random = graph.mentions[:, concepts], np.random.default_rng(0)

    def papers(back):
        return graph.papers_through(months_before(graph.last_day, back))

    def linked(start, stop):
        return (mentions[start:stop].T @ mentions[start:stop]).toarray()

    def slices(back):
        ends = [papers(back + n * months // 2) for n in range(SLICES)]
        together = np.stack([linked(a, b) for a, b in zip([*ends[1:], 0], ends, strict=True)])
        counts, edges = together.diagonal(axis1=1, axis2=2), (together > 0).astype(np.float32)
        degrees = edges.sum(axis=2)
        activity = np.log1p(np.stack([counts, degrees], axis=2))
        activity -= activity.mean(axis=1, keepdims=True)
        return torch.tensor(edges / np.maximum(degrees, 1)[:, :, None]), torch.tensor(activity)

    origins = []
    for back in (months, 2 * months, 3 * months):
        past, future = linked(0, papers(back)), linked(papers(back), papers(back - months)) > 0
        known = past.diagonal() >= 3
        free = np.triu(past == 0, 1) & np.outer(known, known)
        if (free & future).any():
            origins.append((slices(back), np.argwhere(free & future), np.argwhere(free & ~future)))

    network = Network(len(concepts))
    optimiser = torch.optim.AdamW(network.parameters(), 5e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    labels = (torch.arange(BATCH) < BATCH // 4).float()
    for step in range(STEPS):
        inputs, positives, negatives = origins[step % len(origins)]
        pairs = np.r_[
            random.choice(positives, BATCH // 4), random.choice(negatives, 3 * BATCH // 4)
        ]
        logits = network(network.states(*inputs), *torch.tensor(pairs).T)
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        states = network.eval().states(*slices(0))
        blocks = torch.tensor(np.c_[first, second]).split(4_096)
        return torch.cat([network(states, *block.T) for block in blocks]).numpy()
