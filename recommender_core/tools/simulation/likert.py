"""Draw Likert answers whose score has a given mean, SD and Cronbach's alpha.

An answer is a normal variable, rounded and cut to the scale. Rounding and cutting would shrink
every effect, so the variable's parameters are solved for by quadrature.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import least_squares
from scipy.special import ndtr

from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.files.arrays import Floats
from recommender_core.tools.simulation.quantities import (
    PERSON_SHARE,
    DrawInputs,
    DrawnValues,
    ScaledQuantity,
)
from recommender_core.tools.simulation.scenario import ScaleAssumptions, Scenario

# The grid on which a standard normal variable is integrated.
_NODES = np.linspace(-5, 5, 61)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_TOLERANCE = 0.02
"""A mean, SD or alpha that misses the wanted one by less than this counts as reached."""


@dataclass(frozen=True)
class ScaleShape:
    """A ScaleShape says how many answers go into a score, and how fine they are."""

    points: int
    questions: int
    repeats: int
    """How many times a person answers the questions. Their score is the mean over those times."""

    @property
    def person_share(self) -> float:
        """The share of the true variance that stays the same from repeat to repeat."""
        return PERSON_SHARE if self.repeats > 1 else 1.0


@dataclass(frozen=True)
class LikertModel:
    """A LikertModel gives answers as centre + spread·trait + noise, rounded to the scale."""

    shape: ScaleShape
    centre: float
    spread: float
    noise: float
    """The SD of the error, which each question draws anew."""

    def moments(self) -> tuple[float, float, float]:
        """Return the score's mean and SD, and the correlation of two questions."""
        shape = self.shape
        person_part = np.sqrt(shape.person_share) * _NODES[:, None]
        repeat_part = np.sqrt(1 - shape.person_share) * _NODES[None, :]
        latent = self.centre + self.spread * (person_part + repeat_part)
        answer, error = _mean_and_variance_after_rounding(shape.points, latent, self.noise)
        by_person = answer @ _WEIGHTS
        mean = by_person @ _WEIGHTS
        between = (by_person - mean) ** 2 @ _WEIGHTS
        within = (answer - by_person[:, None]) ** 2 @ _WEIGHTS @ _WEIGHTS
        unexplained = max(error @ _WEIGHTS @ _WEIGHTS, 1e-12)
        variance = between + (within + unexplained / shape.questions) / shape.repeats
        return mean, np.sqrt(variance), (between + within) / (between + within + unexplained)

    def draw(self, trait: Floats, shift: Floats, rng: np.random.Generator) -> Floats:
        """Return a row of answers for each trait, with the expected score moved by `shift` SDs.

        The answers are keyed: a high one always stands for a high trait.
        """
        latent = np.interp(shift, *_centre_by_shift(self)) + self.spread * trait
        errors = rng.normal(0, self.noise, (len(trait), self.shape.questions))
        return np.rint(latent[:, None] + errors).clip(1, self.shape.points)


def _mean_and_variance_after_rounding(
    points: int, centre: Floats, sd: float
) -> tuple[Floats, Floats]:
    """Return the mean and variance of a normal variable that is rounded and cut to the scale."""
    steps = np.arange(1, points)
    chance_above = ndtr((centre[..., None] - steps - 0.5) / sd)
    mean = 1 + chance_above.sum(-1)
    return mean, 1 + chance_above @ (2 * steps + 1) - mean**2


@cache
def _sd_of(model: LikertModel) -> float:
    return float(model.moments()[1])


@cache
def _centre_by_shift(model: LikertModel) -> tuple[Floats, Floats]:
    """Return a fine grid of shifts in SDs of the score, and the centre that gives each."""
    total_sd = float(np.hypot(model.spread, model.noise))
    reach = model.shape.points + 3 * total_sd
    centres = model.centre + np.linspace(-reach, reach, 801)
    means, _ = _mean_and_variance_after_rounding(model.shape.points, centres, total_sd)
    mean, sd, _ = model.moments()
    return (means - mean) / sd, centres


@cache
def calibrate(shape: ScaleShape, mean: float, sd: float, alpha: float) -> LikertModel:
    """Return the model whose score comes nearest to this mean, SD and Cronbach's alpha.

    A single question has no alpha, so there `alpha` stands for its reliability.
    """
    correlation = alpha / (shape.questions - (shape.questions - 1) * alpha)

    def residuals(parameters: Floats) -> list[float]:
        got_mean, got_sd, got_correlation = LikertModel(shape, *parameters).moments()
        return [(got_mean - mean) / sd, got_sd / sd - 1, got_correlation - correlation]

    limit = 10 * shape.points
    bounds = [-limit, 0.01, 0.1], [limit] * 3
    start = np.clip([mean, sd, sd / 2], *bounds)
    return LikertModel(shape, *map(float, least_squares(residuals, start, bounds=bounds).x))


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreQuantity(ScaledQuantity):
    """A ScoreQuantity is a questionnaire's score, or a Likert question that belongs to no score."""

    questionnaire: Questionnaire
    questions: tuple[Question, ...]
    points: int
    """The most points that any of the questions has."""
    multiplier: int
    """What turns the mean answer into the score: the number of questions for a sum, or else 1."""

    def _model(self, scale: ScaleAssumptions) -> LikertModel:
        assert scale.mean is not None and scale.sd and scale.alpha
        repeats = self.items if self.is_averaged else 1
        shape = ScaleShape(self.points, len(self.questions), repeats)
        mean, sd = scale.mean / self.multiplier, scale.sd / self.multiplier
        return calibrate(shape, mean, sd, scale.alpha)

    def _moments(self, scale: ScaleAssumptions) -> tuple[float, float, float]:
        """Return the mean and SD of the mean answer, and the correlation of two questions."""
        return self._model(scale).moments()

    def nearest_possible_scale(self, wanted: ScaleAssumptions) -> ScaleAssumptions:
        """Return `wanted`, unless so few points and questions cannot give it."""
        mean, sd, correlation = self._moments(wanted)
        count = len(self.questions)
        alpha = count * correlation / (1 + (count - 1) * correlation)
        nearest = ScaleAssumptions(
            mean=round(mean * self.multiplier, 3),
            sd=round(max(sd * self.multiplier, 0.001), 3),
            alpha=round(min(max(alpha, 0.05), 0.99), 3),
        )
        if all(abs(value - getattr(wanted, key)) < _TOLERANCE for key, value in nearest):
            return wanted
        return nearest

    def unit(self, measure: str, scenario: Scenario) -> float:
        # The analysis standardises by the SD of one page's score, or of the one question named.
        model = self._model(scenario.scales[self.name])
        question = next((each for each in self.questions if each.name == measure), None)
        count = 1 if question else len(self.questions)
        unit = _sd_of(replace(model, shape=ScaleShape(self.points, count, 1))) / _sd_of(model)
        return -unit if question and self._runs_against_trait(question) else unit

    def sd(self, scenario: Scenario) -> float:
        return abs(self.unit(self.name, scenario))

    def reliability(self, scenario: Scenario) -> float:
        return scenario.scales[self.name].alpha or 1.0

    def draw(self, scenario: Scenario, inputs: DrawInputs, rng: np.random.Generator) -> DrawnValues:
        model = self._model(scenario.scales[self.name])
        return self._score_and_answers(scenario, model.draw(inputs.trait, inputs.shift, rng))

    def _score_and_answers(self, scenario: Scenario, keyed: Floats) -> DrawnValues:
        """Score the keyed answers, which have a row for each value and a column per question."""
        mean, sd = self.mean_and_sd(scenario)
        score = keyed.mean(axis=1) * self.multiplier
        values = {self.name: score}
        for column, question in enumerate(self.questions):
            values[question.name] = self._as_measured(question, keyed[:, column])
        return DrawnValues(values, (score - mean) / sd)

    def _runs_against_trait(self, question: Question) -> bool:
        """Return whether the question, analysed by itself, is high where the trait is low."""
        return question.reverse and not self.questionnaire.is_reversed_alone(question)

    def _as_measured(self, question: Question, keyed: Floats) -> Floats:
        """Put keyed answers on the question's own points, and in its own direction."""
        points = self.questionnaire.points_of(question)
        if points < self.points:
            keyed = 1 + np.rint((keyed - 1) * (points - 1) / (self.points - 1))
        return points + 1 - keyed if self._runs_against_trait(question) else keyed


@dataclass(frozen=True, eq=False, kw_only=True)
class ListComparisonQuantity(ScoreQuantity):
    """A ListComparisonQuantity is a score on a scale that runs from the left list to the right.

    The right list's value is the answer, and the left list's is its mirror image.
    """

    compares_lists = True

    def unit(self, measure: str, scenario: Scenario) -> float:
        # For the answer to lie one SD from the midpoint, the lists must differ by two.
        return 2 * super().unit(measure, scenario)

    def sd(self, scenario: Scenario) -> float:
        return super().sd(scenario) / 2

    def draw(self, scenario: Scenario, inputs: DrawInputs, rng: np.random.Generator) -> DrawnValues:
        _, first_on_page = np.unique(inputs.page, return_index=True)
        right = np.delete(np.arange(len(inputs.page)), first_on_page)
        left = first_on_page[inputs.page[right]]
        trait = (inputs.trait[right] - inputs.trait[left]) / math.sqrt(2)
        model = self._model(scenario.scales[self.name])
        keyed = np.empty((len(inputs.page), len(self.questions)))
        keyed[right] = model.draw(trait, inputs.shift_against_other_lists()[right], rng)
        keyed[left] = self.points + 1 - keyed[right]
        return self._score_and_answers(scenario, keyed)


@dataclass(frozen=True, eq=False, kw_only=True)
class CorrectAnswersQuantity(ScoreQuantity):
    """A CorrectAnswersQuantity is the number of a test's questions that a person gets right.

    Each question counts as a Likert item with the two points wrong and right. Its value, 1 or 0,
    is drawn under the name STEP.correct.QUESTION.
    """

    def _model(self, scale: ScaleAssumptions) -> LikertModel:
        assert scale.mean is not None
        # A Likert item counts from 1, and a test's question from 0.
        return super()._model(scale.model_copy(update={"mean": scale.mean + self.multiplier}))

    def _moments(self, scale: ScaleAssumptions) -> tuple[float, float, float]:
        mean, sd, correlation = super()._moments(scale)
        return mean - 1, sd, correlation

    def _score_and_answers(self, scenario: Scenario, keyed: Floats) -> DrawnValues:
        mean, sd = self.mean_and_sd(scenario)
        is_right = keyed - 1
        values = {f"{self.name}.{q.name}": is_right[:, n] for n, q in enumerate(self.questions)}
        score = is_right.sum(axis=1)
        return DrawnValues({self.name: score, **values}, (score - mean) / sd)
