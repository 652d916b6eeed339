import io
import math
import pickle
import re

import numpy as np
import polars as pl
import pytest
from matplotlib.text import Text
from PIL import Image

import discrim
from discrim.report.content.effects import effects
from discrim.report.content.facts import Facts
from discrim.report.plots import draw_png, draw_svg, plot
from discrim.report.plots.scores import case_scores, ellipse, score_cutoffs
from discrim.report.plots.slices import score_slice


def texts(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


@pytest.mark.parametrize(
    ("groups", "variables", "options", "names"),
    [
        (
            "ab",
            "xz",
            {},
            "canonical boundary loadings effects confusion roc calibration cost gains",
        ),
        ("abcd", "xyz", {}, "canonical canonical_3d territorial loadings effects confusion"),
        (
            "abc",
            "x",
            {"method": "quadratic", "stepwise": "both"},
            "canonical loadings stepwise effects confusion",
        ),
        (
            "ab",
            "x",
            {"method": "logistic", "stepwise": "both"},
            "canonical probabilities loadings odds_ratios stepwise effects confusion roc "
            "calibration cost gains",
        ),
    ],
)
def test_each_analysis_draws_the_plots_that_apply(make_groups, groups, variables, options, names):
    data = make_groups(list(groups), list(variables), seed=3)
    analysis = discrim.analyze(data, "g", **options)
    assert analysis.plots == names.split()
    for name in analysis.plots:
        labels = " ".join(texts(analysis.plot(name, lang="ru")))
        assert not re.search(r"\d\.\d|[a-z]{4}", labels)


def test_the_cutoff_is_where_the_priors_put_it():
    """The log odds are 4x and the score is x, so odds of 9 to 1 move it to ln(9) / 4."""
    data = pl.DataFrame({"x": [-3, -2, -1, 1, 2, 3], "g": list("aaabbb")})
    analysis = discrim.analyze(data, "g", priors={"a": 0.9, "b": 0.1})
    assert score_cutoffs(Facts(analysis.results)) == pytest.approx([math.log(9) / 4], abs=1e-6)
    assert "Cut-off (0.549)" in texts(analysis.plot("canonical"))


def test_the_probability_cutoff_follows_the_costs(make_groups):
    analysis = discrim.analyze(make_groups(), "g", method="logistic", costs={("a", "b"): 4})
    assert "Cut-off (0.800)" in texts(analysis.plot("probabilities"))


@pytest.mark.parametrize("method", ["linear", "quadratic", "distance", "logistic"])
def test_the_territorial_map_agrees_with_the_model(make_groups, method):
    data = make_groups(list("abc"), gap=0.8).with_columns(pl.col("x") * 1e4 + 1e7)
    analysis = discrim.analyze(data, "g", method=method)
    facts = Facts(analysis.results)
    scores = case_scores(facts, 2)
    regions = score_slice(facts, scores).margins(scores).argmax(axis=0)
    assert (
        np.array(list("abc"))[regions].tolist()
        == analysis.model.predict(data)["predicted"].to_list()
    )


def test_an_ellipse_is_the_normal_contour():
    points = np.random.default_rng(0).multivariate_normal([5, 5], [[4, 1], [1, 1]], 200).T
    outline = ellipse(points, np.ones(200), 0.95)
    squared = np.einsum("mi,ij,mj->m", outline, np.linalg.inv(np.cov(points)), outline)
    np.testing.assert_allclose(squared, 5.991465, rtol=1e-6)


def test_labels_of_26_crowded_groups_do_not_overlap(make_groups):
    groups = [f"A rather long name for group number {k}" for k in range(26)]
    figure = discrim.analyze(make_groups(groups, gap=0.8), "g").plot("canonical")
    assert sum("A rather long" in text for text in texts(figure)) == 26
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(label) for label in figure.axes[0].texts]
    assert len(boxes) == 26
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_learning_curves_show_the_means_and_the_baseline(study):
    lines = study.plot("learning_curves").axes[0].lines
    means = study.tables["study"].filter(metric="accuracy", method="linear", priors="proportional")
    np.testing.assert_allclose(lines[0].get_xydata(), means.select("train_size", "mean").to_numpy())
    assert lines[-1].get_ydata()[0] == pytest.approx(3200 / 4454, abs=1e-3)


def test_chinese_is_drawn_with_an_installed_font(make_groups):
    if len(plot.installed_fonts()) == 1:
        pytest.skip("no Chinese font is installed")
    analysis = discrim.analyze(make_groups(["幸福", "不幸福"]), "g")
    assert {"幸福", "不幸福", "预测组"} <= set(texts(analysis.plot("confusion", lang="zh")))


@pytest.mark.filterwarnings("error:Glyph")
def test_without_a_font_chinese_is_replaced_and_never_boxes(make_groups, monkeypatch):
    monkeypatch.setattr(plot, "installed_fonts", lambda: ("DejaVu Sans",))
    analysis = discrim.analyze(
        make_groups(["幸福", "不幸福"], ["收入", "年龄"]), "g", method="logistic"
    )
    for name in analysis.plots:
        with pytest.warns(UserWarning, match="Noto Sans CJK"):
            figure = analysis.plot(name, lang="zh")
        assert not any(letter > "\u3000" for letter in "".join(texts(figure)))
    _image, key = draw_png(analysis.results, "confusion", "en")
    assert str(key[-1]) == "Key: [1] 不幸福, [2] 幸福."
    assert ">不幸福<" in draw_svg(analysis.results, "confusion", "zh")


def test_an_effect_is_drawn_where_its_panel_says(make_groups):
    """All the panels share one Axes, so each curve is read off by its own panel's labels."""
    analysis = discrim.analyze(make_groups(gap=0.5).with_columns(pl.col("z") * 100), "g")
    (axes,) = analysis.plot("effects").axes
    labels = {"center": [], "right": [], "left": []}
    for text in axes.texts:
        labels[text.get_ha()].append((text.get_text().replace("−", "-"), *text.get_position()))
    shares = np.array([(y, float(text[:-1]) / 100) for text, _x, y in labels["right"]])
    found = effects(Facts(analysis.results))
    for effect, line, (title, left, _top) in zip(found, axes.lines, labels["left"], strict=False):
        x, y = (line.get_transform() - axes.transData).transform(line.get_xydata()).T
        ticks = [(at, float(text)) for text, at, _y in labels["center"] if 0 <= at - left < 2.8]
        assert title == effect.column.name
        assert np.polyval(np.polyfit(*np.transpose(ticks), 1), x) == pytest.approx(effect.values)
        drawn = np.polyval(np.polyfit(*shares.T, 1), y)
        assert drawn == pytest.approx(effect.probabilities[0, analysis.model.decision.positive])


def test_a_figure_that_is_measured_once_keeps_its_text_inside(make_groups):
    names = ["a rather long name of a variable", "another long name of a variable"]
    data = make_groups(["first of the groups", "second of the groups"], names)
    levels = pl.Series(["a long first level", "a long second level"] * 40)
    analysis = discrim.analyze(data.with_columns(c=levels), "g", method="logistic")
    for name in analysis.plots:
        image = Image.open(io.BytesIO(draw_png(analysis.results, name, "ru")[0]))
        pixels = np.asarray(image)
        assert image.info["dpi"] == pytest.approx((250, 250), abs=0.1)
        assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255, name


def test_tick_labels_of_neighbouring_effects_stay_apart(make_groups):
    ramp = np.linspace(0, 1, 80)
    x, z, w = (np.random.default_rng(seed).permutation(ramp) for seed in range(3))
    data = make_groups().with_columns(x=1e6 * x, z=2000.5 + 3000 * z, w=w)
    figure = discrim.analyze(data, "g").plot("effects")
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].texts]
    assert {"1,000,000", "2000"} <= set(texts(figure))
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_every_figure_can_be_pickled(make_groups):
    analysis = discrim.analyze(make_groups(), "g", method="logistic")
    for figure in map(analysis.plot, analysis.plots):
        assert texts(pickle.loads(pickle.dumps(figure))) == texts(figure)
