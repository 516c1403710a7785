"""Train a choice model by the recipe of Krause et al. in plain torch, as a baseline for speed."""

import torch

from recommender_core.files.training_data.choices import Choices

DIMENSIONS, BATCH, EPOCHS, LEARNING_RATE, L2 = 8, 64, 24, 1.0, 4e-5


def baseline_fit(choices: Choices, epochs: int = EPOCHS) -> None:
    """Fit a multinomial logit by stochastic gradient descent. Only the time is of interest."""
    torch.manual_seed(0)
    users = (0.05 * torch.randn(len(choices.users), DIMENSIONS)).requires_grad_()
    items = (0.05 * torch.randn(len(choices.items), DIMENSIONS)).requires_grad_()
    intercepts = torch.zeros(len(choices.items), requires_grad=True)
    user, options = torch.tensor(choices.user), torch.tensor(choices.options)
    target = torch.tensor((choices.options == choices.chosen[:, None]).argmax(axis=1))
    optimiser = torch.optim.SGD([users, items, intercepts], lr=LEARNING_RATE)
    for _ in range(epochs):
        for batch in torch.randperm(len(choices)).split(BATCH):
            shown = options[batch]
            utilities = (users[user[batch]][:, None] * items[shown]).sum(-1) + intercepts[shown]
            loss = torch.nn.functional.cross_entropy(utilities, target[batch])
            loss = loss + L2 * (users.square().sum() + items.square().sum())
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
