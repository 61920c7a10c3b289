"""PPO in PyTorch, as a trainer for a study. It reads symbols:

coinrun study --trainer examples.torch_trainer:train --observation centred --total-timesteps 3e6 --sizes 100 0
"""

from collections.abc import Callable

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor, nn
from torch.distributions import Categorical

import coinrun

NUM_ENVS, NUM_STEPS, MINIBATCHES = 512, 32, 16
GAMMA, LAMBDA, CLIP, REWARD_SCALE, VALUE_WEIGHT = 0.99, 0.85, 0.2, 0.1, 6.0


class ActorCritic(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(nn.Flatten(), nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.heads = nn.Linear(128, actions + 1)
        nn.init.zeros_(self.heads.weight)
        nn.init.zeros_(self.heads.bias)

    def forward(self, observations: Tensor) -> tuple[Categorical, Tensor]:
        outputs = self.heads(self.trunk(observations / 255))
        return Categorical(logits=outputs[:, :-1], validate_args=False), outputs[:, -1]

    @torch.no_grad()
    def act(self, observations: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """The policy that the study scores. Its probabilities and values are for `enjoy` and `inspect` to show."""
        policy, values = self(torch.as_tensor(observations))
        return policy.sample(), policy.probs, values / REWARD_SCALE


@torch.no_grad()
def collect(network: ActorCritic, envs: coinrun.VectorEnv) -> list[Tensor]:
    """A rollout's observations, actions, their log-probabilities, advantages and returns."""
    rows, observations = [], torch.as_tensor(envs.observe())
    for _ in range(NUM_STEPS):
        policy, value = network(observations)
        action = policy.sample()
        following, reward, terminated, truncated, _ = envs.step(action.numpy())
        goes_on, scaled = torch.as_tensor(~(terminated | truncated)), REWARD_SCALE * torch.as_tensor(reward).float()
        rows.append((observations, action, policy.log_prob(action), value, scaled, goes_on))
        observations = torch.as_tensor(following)
    seen, actions, log_probs, values, rewards, go_on = map(torch.stack, zip(*rows, strict=True))

    next_values = torch.cat([values[1:], network(observations)[1][None]])
    advantages = rewards + GAMMA * go_on * next_values - values
    for step in reversed(range(NUM_STEPS - 1)):
        advantages[step] += GAMMA * LAMBDA * go_on[step] * advantages[step + 1]
    return [each.flatten(0, 1) for each in (seen, actions, log_probs, advantages, advantages + values)]


def train(run: coinrun.TrainerRun) -> Callable[[np.ndarray], tuple[Tensor, Tensor, Tensor]]:
    torch.manual_seed(run.seed)
    torch.set_num_threads(run.threads)
    rate, entropy_weight = run.options.get("lr", 1e-3), run.options.get("entropy", 0.01)
    envs = run.make_envs(NUM_ENVS, autoreset_mode=AutoresetMode.SAME_STEP)  # so that every step is a real one
    observations, _ = envs.reset()
    network = ActorCritic(observations[0].size, int(envs.single_action_space.n))
    optimizer = torch.optim.Adam(network.parameters(), eps=1e-5)

    while run.steps + NUM_ENVS * NUM_STEPS <= run.total_timesteps:
        optimizer.param_groups[0]["lr"] = rate * (1 - run.steps / run.total_timesteps)
        rollout = collect(network, envs)
        for indices in torch.randperm(NUM_ENVS * NUM_STEPS).chunk(MINIBATCHES):
            seen, actions, old_log_probs, advantages, returns = (each[indices] for each in rollout)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            policy, values = network(seen)
            ratio, entropy = (policy.log_prob(actions) - old_log_probs).exp(), policy.entropy().mean()
            gain = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            loss = VALUE_WEIGHT * (values - returns).square().mean() - gain - entropy_weight * entropy
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()
        run.log(policy_entropy=entropy)

    torch.save(network.state_dict(), run.folder / "network.pt")
    return network.act
