"""Fit the model of the true labels together with a noise model, by the candidates' likelihood.

A true set y has a chance proportional to exp(logits . y + size_terms[|y|]). The logits weigh the
evidence; the size terms say whether a set may be empty and how much sizes vary.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize
from scipy.special import gammaln, logit

from pml_bench.core.arrays import Array
from pml_bench.methods.sieve.noise import NoiseModel
from pml_bench.solvers.set_sums import sum_over_sets

#: Precisions of the normal priors.
PRIOR = {"weights": 1.0, "level": 0.01, "offsets": 0.25, "slopes": 10.0, "empty": 0.1, "spread": 10}
_NO_EMPTY_ROWS = -6.0
_LARGEST_LOGIT = 25.0
_MAX_ITERATIONS = 60
_TOLERANCE = 0.1  # of the gradient, in standard errors of each parameter
_HINT_ERROR = 0.01
_TILT = 1e-4


@dataclass
class Calibration:
    """A fitted model, its penalised log-likelihood, and its view of the training rows."""

    parameters: dict[str, Array]
    fit: float
    prior: Array  # rows x labels, from the features alone
    posterior: Array  # rows x labels, given the row's candidates too


def probabilities(terms: Array, parameters: dict[str, Array], largest: int) -> Array:
    """Return each label's probability (rows x labels) from the evidence alone."""
    return _sum_over_all(_logits(terms, parameters), _size_terms(parameters, largest))[1].T


def calibrate(
    terms: Array,
    noise: NoiseModel,
    rates: Array,
    labels_per_row: float | None,
    earlier: dict[str, Array] | None = None,
) -> Calibration:
    """Maximise the penalised likelihood, from the label frequencies `rates` and an earlier fit."""
    likelihood = _Likelihood(terms, noise, labels_per_row)
    level = logit(rates).mean()
    start = {
        "weights": np.r_[1.0, np.zeros(len(terms) - 1)],
        "level": np.array([level]),
        "offsets": logit(rates) - level,
        "slopes": np.zeros(len(rates)),
        "empty": np.array([likelihood.empty_prior / 2]),
        "spread": np.zeros(1),
        "noise": noise.start,
    }
    if earlier:
        start |= {name: earlier[name] for name in ("empty", "noise")}
    steps = likelihood.step_sizes(start)
    ends = np.cumsum([len(values) for values in start.values()])[:-1]

    def moved(position: Array) -> dict[str, Array]:
        parts = zip(start, np.split(position, ends), strict=True)
        return {name: start[name] + _times(steps[name], part) for name, part in parts}

    def objective(position: Array) -> tuple[float, Array]:
        result, gradient = likelihood.evaluate(moved(position))
        return -result.fit, -np.concatenate([_times(steps[n].T, gradient[n]) for n in start])

    origin = np.zeros(sum(map(len, start.values())))
    options = {"maxiter": _MAX_ITERATIONS, "gtol": _TOLERANCE, "ftol": 0, "maxcor": 30}
    best = optimize.minimize(objective, origin, jac=True, method="L-BFGS-B", options=options)
    return likelihood.evaluate(moved(best.x))[0]


class _Likelihood:
    def __init__(self, terms: Array, noise: NoiseModel, labels_per_row: float | None) -> None:
        self.terms, self.noise, self.labels_per_row = terms, noise, labels_per_row
        self.empty_prior = 0.0 if noise.sizes.min() == 0 else _NO_EMPTY_ROWS
        self.precision = {**PRIOR, "noise": noise.precision}

    def evaluate(self, parameters: dict[str, Array]) -> tuple[Calibration, dict[str, Array]]:
        """Return the fit at these parameters, and its gradient."""
        logits = _logits(self.terms, parameters)
        size_terms = _size_terms(parameters, self.noise.largest)
        log_sums, prior, prior_sizes = _sum_over_all(logits, size_terms)
        fit, posterior, sizes, by_noise = self.noise.explain(
            logits, size_terms, parameters["noise"]
        )
        fit -= log_sums.sum()
        by_logit, by_size = posterior - prior, sizes.sum(axis=1) - prior_sizes.sum(axis=1)

        if self.labels_per_row is not None:
            # The gradient of the mean size is the change of the marginals as all logits rise.
            _, tilted, tilted_sizes = _sum_over_all(logits + _TILT, size_terms)
            error = _HINT_ERROR * self.labels_per_row
            miss = (prior.sum() / self.noise.n_rows - self.labels_per_row) / error
            pull = miss / (error * self.noise.n_rows * _TILT)
            fit -= miss**2 / 2
            by_logit -= pull * (tilted - prior)
            by_size -= pull * (tilted_sizes - prior_sizes).sum(axis=1)

        single = by_logit.astype(self.terms.dtype)
        gradient = {
            "weights": self.terms.reshape(len(self.terms), -1) @ single.ravel(),
            "level": by_logit.sum(keepdims=True)[0],
            "offsets": by_logit.sum(axis=1),
            "slopes": np.einsum("ji,ji->j", single, self.terms[0]),
            "empty": by_size[:1],
            "spread": _log_factorials(self.noise.largest)[None] @ by_size,
            "noise": by_noise,
        }
        for name, precision in self.precision.items():
            departure = parameters[name] - (self.empty_prior if name == "empty" else 0)
            fit -= np.sum(precision * departure**2) / 2
            gradient[name] = gradient[name] - precision * departure
        return Calibration(parameters, float(fit), prior.T, posterior.T), gradient

    def step_sizes(self, parameters: dict[str, Array]) -> dict[str, Array]:
        """Estimate each parameter's standard error, so that the optimiser sees a round bowl."""
        at_start = self.evaluate(parameters)[0]
        information = np.square(at_start.posterior - at_start.prior).T.astype(self.terms.dtype)
        flat = self.terms.reshape(len(self.terms), -1)
        among_terms = np.array([flat @ (term * information.ravel()) for term in flat], np.float64)
        among_terms += np.diag(PRIOR["weights"] + 1e-3 * np.diag(among_terms))
        total = information.sum(keepdims=True)[0]
        curvature = {
            "level": total,
            "offsets": information.sum(axis=1),
            "slopes": np.einsum("ji,ji,ji->j", information, self.terms[0], self.terms[0]),
            "empty": np.array([0.01 * self.noise.n_rows]),
            "spread": total * np.log1p(at_start.prior.sum(axis=1).mean()) ** 2,
            "noise": self.noise.curvature,
        }
        steps = {name: (value + self.precision[name]) ** -0.5 for name, value in curvature.items()}
        return {"weights": linalg.inv(linalg.cholesky(among_terms)), **steps}


def _times(step: Array, vector: Array) -> Array:
    return step @ vector if step.ndim == 2 else step * vector


def _logits(terms: Array, parameters: dict[str, Array]) -> Array:
    logits = parameters["slopes"][:, None] * terms[0]
    logits += np.tensordot(parameters["weights"].astype(terms.dtype), terms, 1)
    logits += (parameters["level"] + parameters["offsets"])[:, None]
    return np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT, out=logits)


def _size_terms(parameters: dict[str, Array], largest: int) -> Array:
    terms = parameters["spread"] * _log_factorials(largest)
    terms[0] = parameters["empty"][0]
    return terms


def _log_factorials(largest: int) -> Array:
    return gammaln(np.arange(largest + 1) + 1)


def _sum_over_all(logits: Array, size_terms: Array) -> tuple[Array, Array, Array]:
    per_row = np.broadcast_to(size_terms[:, None], (len(size_terms), logits.shape[1]))
    return sum_over_sets(logits, per_row)
