"""An interior-point method for the blocks on which SMO crawls.

With a large C and a kernel matrix of nearly low rank, SMO needs millions of steps where Mehrotra's
predictor-corrector needs a few dozen. The two rows of `slack` are β − lower and upper − β, and
`price` holds their multipliers.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from marginline.numerics.arrays import Floats
from marginline.solvers.kernel.dual import Dual

_MOST_STEPS = 60
_SIDES = np.array([[1.0], [-1.0]])


def leap(K: Floats, block: Dual) -> None:
    """Move `block` to its optimum or near it. If rounding prevents that, leave it as it is.

    `K` is centred in place, which from then on shifts all the block's residuals alike.
    """
    size = np.abs(K.diagonal())
    # As Σ β is fixed, centring K changes no answer, and it removes the effect of an offset.
    means = K.mean(axis=0)
    K -= means
    K -= (means - means.mean())[:, None]
    stiffness = K.diagonal() + K.diagonal().mean()
    slack, price = _follow_path(K, 1e-15 * len(K) * (size + stiffness), stiffness, block)
    # A row is at a bound if moving there would change its residual by less than the bound's price.
    at_lower, at_upper = slack * stiffness < price
    nearer_lower = slack[0] < slack[1]
    slack = slack * ~np.where(nearer_lower, at_lower, at_upper)
    beta = np.where(nearer_lower, block.lower + slack[0], block.upper - slack[1])
    room = slack.min(axis=0)
    excess = beta.sum() - block.beta.sum()
    if abs(excess) > room.sum() + 1e-15 * np.abs(beta).sum():
        return
    if room.any():
        beta = np.clip(beta - excess * room / room.sum(), block.lower, block.upper)
    change = beta - block.beta
    residuals = block.residuals - K @ change
    if change @ (block.residuals + residuals) > 0:
        block.beta[:], block.residuals[:] = beta, residuals


def _follow_path(K: Floats, ridge: Floats, stiffness: Floats, block: Dual) -> tuple[Floats, Floats]:
    slack = np.tile((block.upper - block.lower) / 2, (2, 1))
    change = block.lower + slack[0] - block.beta
    pull, excess = block.residuals - K @ change, change.sum()
    price = np.maximum(-_SIDES * pull, 0) + np.abs(pull).mean() + 1
    system = np.empty_like(K)
    for _ in range(_MOST_STEPS):
        system[:] = K
        system.flat[:: len(K) + 1] += (price / slack).sum(axis=0) + ridge
        factor, failed = dpotrf(system.T, lower=True, overwrite_a=True, clean=False)
        if failed or np.minimum(slack * stiffness, price).max() < 1e-8:
            break

        move, reprice, shift = _newton(factor, slack, price, pull, excess, np.zeros_like(slack))
        length = _reach(slack, price, move, reprice)
        now = (slack * price).mean()
        then = ((slack + length * move) * (price + length * reprice)).mean()
        aim = now * (then / now) ** 3 - move * reprice
        move, reprice, shift = _newton(factor, slack, price, pull, excess, aim)
        length = 0.995 * _reach(slack, price, move, reprice)
        if not length > 1e-8:
            break
        slack, price = slack + length * move, price + length * reprice
        pull = pull - length * (K @ move[0] + shift)
        excess += length * move[0].sum()
    return slack, price


def _newton(
    factor: Floats, slack: Floats, price: Floats, pull: Floats, excess: float, aim: Floats
) -> tuple[Floats, Floats, float]:
    """The steps in slack, price and bias toward slack · price = aim."""
    sides = np.array([pull + (_SIDES * aim / slack).sum(axis=0), np.ones(len(pull))])
    unbalanced, per_bias = dpotrs(factor, sides.T, lower=True)[0].T
    shift = (unbalanced.sum() + excess) / per_bias.sum()
    move = _SIDES * (unbalanced - shift * per_bias)
    return move, (aim - price * move) / slack - price, shift


def _reach(slack: Floats, price: Floats, move: Floats, reprice: Floats) -> float:
    """The longest step, up to 1, that leaves nothing negative."""
    return float(1 / np.maximum(-move / slack, -reprice / price).max(initial=1.0))
