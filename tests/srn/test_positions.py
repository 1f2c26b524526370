"""The transformer's positions, against their definitions in plain NumPy."""

import numpy as np
import pytest
from scipy.special import softmax

import scfgkit
import srn

pytest.importorskip("torch")

KINDS = ["sinusoidal", "learned", "rotary", "alibi", "none"]
WORDS, HIDDEN, HEADS = ("a", "b", "c", "."), 16, 4


def plain_rows(state, kind, inputs):
    def dense(name, x):
        return x @ state[f"{name}weight.value"].T + state[f"{name}bias.value"]

    def norm(name, x):
        scaled = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return scaled * state[f"{name}weight.value"] + state[f"{name}bias.value"]

    def turned(vector, time):
        angles = [time / 10_000 ** (unit / len(vector)) for unit in range(0, len(vector), 2)]
        turns = [np.array([[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]]) for a in angles]
        return np.concatenate([turn @ pair for turn, pair in zip(turns, vector.reshape(-1, 2), strict=True)])

    def score(query, key, now, then, head):
        if kind == "rotary":
            query, key = turned(query, now), turned(key, then)
        return query @ key / np.sqrt(len(key)) - (kind == "alibi") * (now - then) / 2 ** (8 * (head + 1) / HEADS)

    x, times = state["embedding.weight.value"][inputs].astype(float), range(len(inputs))
    if kind == "learned":
        x += state["positions.weight.value"][times]
    if kind == "sinusoidal":
        x += [[f(t / 10_000 ** (u / HIDDEN)) for u in range(0, HIDDEN, 2) for f in (np.sin, np.cos)] for t in times]
    for layer in ("layers.0.", "layers.1."):
        projected = dense(f"{layer}self_attn.in_proj_", norm(f"{layer}norm1.", x))
        queries, keys, values = projected.reshape(len(x), 3, HEADS, -1).transpose(1, 0, 2, 3)
        mixed = np.zeros_like(values)
        for now, head in np.ndindex(len(x), HEADS):
            scores = [score(queries[now, head], keys[then, head], now, then, head) for then in range(now + 1)]
            mixed[now, head] = softmax(scores) @ values[: now + 1, head]
        x = x + dense(f"{layer}self_attn.out_proj.", mixed.reshape(len(x), -1))
        x = x + dense(f"{layer}linear2.", dense(f"{layer}linear1.", norm(f"{layer}norm2.", x)).clip(min=0))
    return softmax(dense("output.", norm("norm.", x)), axis=1)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_as_defined_and_is_stored(kind, device, tmp_path):
    learner = srn.Transformer(WORDS, hidden=HIDDEN, heads=HEADS, positions=kind, rate=0.03, device=device)
    learner.fit(["a b c a", "b b"], epochs=3).save(tmp_path / "m.npz")
    expected = plain_rows(learner.state(), kind, [3, 0, 1, 1, 2, 0, 0])
    for model in (learner, srn.load(tmp_path / "m.npz")):
        rows = model.predict_corpus(["a b b c a a", "c " * 9]).probabilities[:7]
        np.testing.assert_allclose(rows, expected, rtol=1e-4 if device == "cpu" else 1e-2)
    assert ("positions" in learner.settings) == (kind != "sinusoidal")


def test_learned_positions_refuse_a_longer_sentence():
    learner = srn.Transformer(WORDS, positions="learned", max_length=3)
    assert len(learner.fit(["a b"]).states_after(["a b"])) == 3
    for method in (learner.fit, learner.predict_corpus, learner.states_after):
        with pytest.raises(scfgkit.ScfgError, match=r"has 4 tokens.* learned positions for only 3"):
            method(["a", "a b c"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"positions": "rotery"}, "did you mean `rotary`"),
        ({"positions": "rotary", "hidden": 12}, "must be even"),
        ({"max_length": 9}, "is for learned positions"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(scfgkit.ScfgError, match=message):
        srn.Transformer(WORDS, **settings)
