import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from glyphpress.fonts import sources
from glyphpress.training import corpus, measures
from glyphpress.training.critic import ProjectionCritic, adversarial_losses
from glyphpress.training.experts import allocate, hsic
from glyphpress.training.impression import copies, mean_average_precision


@given(st.integers(1, 3), st.integers(1, 4), st.integers(0, 999))
def test_allocation_is_the_best_b_matching(experts, parts, seed):
    table = np.random.default_rng(seed).random((experts, parts))
    every = np.reshape(list(itertools.product((0, 1), repeat=table.size)), (-1, *table.shape))
    legal = every[
        every.any(1).all(1) & every.any(2).all(1) & (every.sum((1, 2)) == max(table.shape))
    ]
    assert (allocate(table) == legal[(legal * table).sum((1, 2)).argmax()]).all()


def test_hsic_finds_dependence_that_correlation_misses():
    x, other = torch.randn(2, 300, 1, generator=torch.Generator().manual_seed(0))
    table = hsic(torch.stack([x, x.abs(), other]))
    assert table[0, 1] > 0.01
    assert table[0, 2] == pytest.approx(0, abs=0.002)


def test_the_critic_and_the_generator_each_learn_from_their_own_losses_only():
    critic, fake = ProjectionCritic(2, 3), torch.rand(2, 1, 128, 128, requires_grad=True)
    hinge, *generators = adversarial_losses(
        critic, torch.zeros_like(fake), fake, torch.tensor([0, 1]), torch.tensor([[0, -1], [1, 2]])
    )
    sum(generators).backward()
    assert fake.grad.any()
    assert all(parameter.grad is None for parameter in critic.parameters())
    fake.grad = None
    hinge.backward()
    assert fake.grad is None
    assert critic.styles.grad.any()


def test_broken_means_more_pieces_than_both_the_truth_and_the_source():
    true = measures.pictures([sources.PLAIN.glyph("工")] * 4)
    made = true.copy()
    made[1:3, 30:34] = true[2, 30:34] = made[3] = 0
    assert measures.broken(made, true, "工" * 4).tolist() == [False, True, False, True]


def test_prepared_outlines_come_back_unchanged(tmp_path):
    glyphs = sources.PLAIN.font.glyphs("a한永")
    corpus.write_shard(tmp_path / "train-00.npz", [corpus.Face.pack({}, glyphs)] * 2)
    for face, (char, glyph) in itertools.product(
        corpus.read_faces(tmp_path, "train"), glyphs.items()
    ):
        assert (face.glyph(char).outline.points == glyph.outline.rounded().points).all()
        assert (face.glyph(char).advance, face.glyph("b")) == (glyph.advance, None)


def test_average_precision_gives_ties_no_credit():
    labels = np.array([[1], [0], [1], [0]])
    assert mean_average_precision(np.array([[4], [3], [2], [1]]), labels) == pytest.approx(5 / 6)
    assert mean_average_precision(np.ones((4, 1)), labels) == 0.5


def test_faces_that_borrow_one_latin_are_counted_as_copies():
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(600, 300))
    looks[-4:] = looks[0] + rng.normal(0, 0.01, (4, 300))
    assert copies(looks).tolist() == [5, *[1] * 595, 5, 5, 5, 5]
