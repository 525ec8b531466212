"""Every caption and equation of the lessons, held against its figure at many settings."""

import math
import re
from functools import cache
from itertools import pairwise
from urllib.parse import parse_qsl

import numpy as np
import plotly.graph_objects as go
import pytest
from helpers import clustered

from qe_demo import Collection
from qe_demo.lessons import claims, examples, flow, measurements, reach
from qe_demo.lessons.findings import Outcome, contest
from qe_demo.lessons.marginalisation import METHOD, voting_query
from qe_demo.lessons.two_numbers import SIDE
from qe_demo.places import HOME
from qe_demo.rerank.method import Baseline
from qe_demo.rerank.mutual_rank import POSTER
from qe_demo.rerank.rounds import Round
from qe_demo.views import blocks
from qe_demo.views.lessons import LESSONS

WITH_CONTROLS = [key for key, lesson in LESSONS.items() if lesson.controls]


class Page:
    """A lesson as a learner reads it."""

    def __init__(self, key, parameters=(), static=False, collection=None, findings=None):
        self.values = LESSONS[key].values(dict(parameters), static)
        collection = collection or examples.bundled()
        self.blocks = LESSONS[key].page(self.values, collection, static, findings)
        self.figures = [chart["figure"] for chart in self.all("chart")]
        [conclusion] = [text for text in self.all("text") if "conclusion" in text["style"]]
        self.caption = "".join(
            span if isinstance(span, str) else span.get("bold") or span["term"]
            for span in conclusion["spans"]
        )
        self.numbers = [float(n) for n in re.findall(r"\d+(?:\.\d+)?", self.caption)]

    def all(self, kind):
        def within(block):
            inner = [block["chart"]] if "chart" in block else block.get("blocks", [])
            return [block, *(found for each in inner for found in within(each))]

        return [block for top in self.blocks for block in within(top) if block["kind"] == kind]

    def traces(self, symbol, figure=0):
        data = self.figures[figure]["data"]
        return [trace for trace in data if trace.get("marker", {}).get("symbol") == symbol]

    def points(self, *symbols, figure=0):
        traces = [trace for symbol in symbols for trace in self.traces(symbol, figure)]
        return np.vstack([np.column_stack([trace["x"], trace["y"]]) for trace in traces])

    @property
    def answers(self):
        """For each question, the labels of its right answers."""
        return [[a["label"] for a in q["answers"] if a["right"]] for q in self.all("question")]


@cache
def static_pages(key):
    return [Page(key, state, static=True) for state in LESSONS[key].states()]


def spread(control):
    """Up to 21 of its values, from the first to the last."""
    places = np.linspace(0, len(control.values) - 1, 21).round().astype(int)
    return [control.values[place] for place in np.unique(places)]


@cache
def sweep(key):
    """The static states, each control over its range, and random settings of them all."""
    controls, random = LESSONS[key].controls, np.random.default_rng(0)
    states = [{c.name: str(value)} for c in controls for value in spread(c) if len(controls) > 2]
    for _ in range(60 if len(controls) > 2 else 0):
        states.append({c.name: str(random.choice(c.values)) for c in controls})
    return static_pages(key) + [Page(key, state) for state in states]


def average_precision(is_match):
    precisions = np.append(1, np.cumsum(is_match) / np.arange(1, len(is_match) + 1))
    return 100 * ((precisions[:-1] + precisions[1:]) / 2)[is_match].mean()


def value_of(tex):
    """What a part of an equation comes to, or None if it has letters."""
    tex = re.sub(r"\\text\{\w+\}: \\ |\\left|\\right", "", tex).replace("e^", f"{math.e}^")
    tex = re.sub(r"\^\{([^{}]*)\}", r"**(\1)", re.sub(r"\^\{([^{}]*)\}", r"**(\1)", tex))
    tex = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", tex)
    tex = re.sub(r"\\cdot|\\times", "*", tex)
    return eval(tex) if re.fullmatch(r"[\d\s.+\-*/()]+", tex) else None


@pytest.mark.parametrize(
    ("key", "each_page"), [("search", 2), ("density", 4), ("b", 2), ("votes", 1)]
)
def test_every_equation_of_numbers_is_true(key, each_page):
    for page in sweep(key):
        checked = 0
        for tex in (formula["tex"] for formula in page.all("formula")):
            assert not re.search(r"\de-\d", tex), "this would be set as a subtraction"
            sides = [value_of(side) for side in re.split(r" = | \\approx ", tex)]
            for left, right in pairwise(side for side in sides if side is not None):
                assert left == pytest.approx(right, rel=0.0051, abs=0), tex
                checked += 1
        assert checked == each_page


def test_a_tiny_affinity_is_set_as_a_power_of_ten():
    page = Page("density", {"x": "-3", "y": "2", "sigma": "0.5"})
    green = page.all("formula")[1]
    assert green["tex"].endswith(r"7.47 \times 10^{-43}")
    assert "<msup><mn>10</mn>" in green["mathml"]


def test_the_search_ranks_and_scores_the_photos_as_they_are_drawn():
    for page in sweep("search"):
        layout, query = page.figures[0]["layout"], int(page.values["photo"]) - 1
        points = np.array([(image["x"], image["y"]) for image in layout["images"]])
        distances = np.linalg.norm(points - points[query], axis=1)
        order = distances.argsort(kind="stable")[1:]
        is_match, depth = order // 4 == query // 4, int(page.values["results"])
        found = is_match[:depth].sum()
        expected = [*points[query], depth, found, 3, 100 * found / depth]
        assert page.numbers == pytest.approx([*expected, average_precision(is_match)], abs=0.051)
        tiles, circle = page.all("gallery")[0]["tiles"], layout["shapes"][0]
        assert [tile["src"] for tile in tiles] == [layout["images"][i]["source"] for i in order]
        assert (circle["x1"] - circle["x0"]) / 2 == pytest.approx(distances[order[depth - 1]])
        assert bool(page.answers[0]) == (found == 3 and is_match[depth - 1])
    gaps = np.abs(points[:, None] - points).max(axis=2)
    assert gaps[np.triu_indices(12, 1)].min() > SIDE
    assert len({tile["name"].rpartition("_")[0] for tile in tiles}) == 3


def test_expansion_counts_the_points_that_are_filled_and_circled():
    for page in sweep("expansion"):
        layout, pivots = page.figures[0]["layout"], page.values["pivots"]
        matches, found = page.points("circle", "circle-open"), page.points("circle")
        radius = layout["shapes"][0]["x1"]
        alone = (np.linalg.norm(matches, axis=1) < radius).sum()
        assert page.numbers[:4] == [alone, len(matches), *([pivots, len(found)] if pivots else [])]
        assert len(page.points("circle", "diamond")) == len(matches)
        assert len(layout["annotations"]) == (np.linalg.norm(found, axis=1) > radius).sum()


def test_expansion_opens_on_a_gain_and_ends_with_wrong_pivots():
    alone, _, _, helped, photos_alone, photos_helped = Page("expansion").numbers
    assert helped > alone and photos_helped > photos_alone
    assert Page("expansion", {"pivots": "8"}).numbers[3] < helped
    assert (reach.SCENE.stage.first.ids[:8] >= reach.SCENE.relevant).any()


def test_the_star_is_the_mean_and_its_ranking_has_the_stated_score():
    for page in sweep("drift"):
        matches = page.points("circle", "circle-open")
        points = np.vstack([matches, page.points("diamond", "diamond-open")])
        count, [star] = int(page.values["pivots"]), page.points("star")
        alone, averaged = (np.linalg.norm(points - at, axis=1).argsort() for at in (0, star))
        assert star == pytest.approx(points[alone[:count]].sum(axis=0) / (count + 1))
        scores = [average_precision(order < len(matches)) for order in (alone, averaged)]
        wrong = (alone[:count] >= len(matches)).sum()
        assert page.numbers == pytest.approx([wrong, count, *scores], abs=0.051)
        assert page.points("star", figure=1)[0] == pytest.approx([count, scores[1]])
        printed = re.findall(r"-?\d\.\d\d", page.all("formula")[0]["tex"])
        assert list(map(float, printed)) == pytest.approx(star, abs=0.0051)


def test_drift_opens_on_a_loss_that_our_method_avoids():
    page = Page("drift")
    *_, alone, averaged = page.numbers
    assert averaged < alone / 2
    assert min(page.figures[1]["data"][2]["y"]) > alone


def test_the_trust_that_is_drawn_follows_the_printed_equations():
    for page in sweep("diffusion"):
        values, (one_step, limit) = page.values, page.all("formula")
        alpha, rest = map(float, re.findall(r"([\d.]+) \\,", one_step["tex"]))
        assert list(map(float, re.findall(r"([\d.]+) \\,", limit["tex"]))) == [rest, alpha]
        assert (alpha, alpha + rest) == pytest.approx((values["alpha"], 1))
        each = flow.Flow.of(alpha, int(values["k"]) if values["local"] else None, 0)
        graph, prior = each.round.diffusion, each.round.prior
        links = np.diag(graph.loops)
        links[graph.sources, graph.targets] = graph.affinities
        shares, trust = links / links.sum(axis=0), prior
        if math.isinf(values["time"]):
            trust = rest * np.linalg.solve(np.eye(len(prior)) - alpha * shares, prior)
        else:
            for _ in range(int(values["time"])):
                trust = alpha * shares @ trust + rest * prior
        first, now = (round(100 * w[each.is_wrong].sum()) for w in (prior, trust))
        change = f"{'down' if now < first else 'up'} from {first}%"
        assert f"{now}% of the trust, {'as at first' if now == first else change}." in page.caption
        sizes = page.traces("diamond")[0]["marker"]["size"]
        assert sizes == pytest.approx(80 * trust[each.is_wrong] ** 0.5, abs=0.06)


def test_diffusion_opens_on_a_gain_that_needs_the_constraint():
    local, unconstrained = Page("diffusion"), Page("diffusion", {"local": "off"})
    now, first = local.numbers
    assert now < 0.6 * first < first < unconstrained.numbers[0]
    for page, is_off in ((local, False), (unconstrained, True)):
        assert [bool(dial["off"]) for dial in page.all("dial")] == [False, False, is_off]


def test_the_toy_names_all_four_ranks_and_the_winners():
    def verdict(red, green):
        if math.isclose(red, green, rel_tol=1e-9):
            return "ties"
        return "prefers red" if red > green else "prefers green"

    for page in sweep("density"):
        [blue], b = page.points("square"), page.values["b"]
        red, green = (page.points(symbol)[-1] for symbol in ("diamond", "circle"))
        points, ranks = page.points("square", "diamond", "circle"), []
        for one, other in ((blue, red), (red, blue), (blue, green), (green, blue)):
            closer = np.linalg.norm(points - one, axis=1) < math.dist(one, other) - 1e-7
            ranks.append(max(1, closer.sum()))  # the point itself stands in for the 1
        assert page.numbers == ranks
        means = [
            math.sqrt(r * s) if b == 0 else ((float(r) ** b + float(s) ** b) / 2) ** (1 / b)
            for r, s in (ranks[:2], ranks[2:])
        ]
        assert f"Gaussian {verdict(-math.dist(blue, red), -math.dist(blue, green))}" in page.caption
        assert f"Mutual rank {verdict(-means[0], -means[1])}" in page.caption
    assert "ties red and green. Mutual rank prefers green" in Page("density").caption


def test_b_reads_its_two_links_off_the_map():
    for page in sweep("b"):
        b, cells = page.values["b"], page.figures[0]["data"][0]["z"]
        assert page.numbers == pytest.approx([abs(b), cells[0][8], cells[3][3]], abs=6e-4)
        winner = "the one-sided one" if b < 0.5 else "the mutual one" if b > 0.5 else "neither"
        assert f"so {winner} is stronger" in page.caption
        assert ("better rank" not in page.caption) or 1 / cells[0][8] < 5
        assert ("worse rank" not in page.caption) or 1 / cells[0][8] > 5


def test_the_bars_are_in_order_and_all_votes_give_the_final_ranking(bundled):
    for page in sweep("votes"):
        parts = np.array([bar["x"] for bar in page.figures[0]["data"]])
        assert (np.diff(parts.sum(axis=0)) <= 1e-12).all()
        own, others, _ = map(float, re.findall(r"[\d.]+", page.all("formula")[1]["tex"]))
        assert (own, others) == pytest.approx((parts[0, -1], parts[1:, -1].sum()), abs=5.1e-5)
        assert page.numbers[0] == page.values["pivots"]
    page, explanation = Page("votes"), bundled.explain(voting_query())
    scores = explanation.after.average_precision, explanation.before.average_precision
    assert page.numbers == pytest.approx([METHOD.m, *scores], abs=0.051)
    assert scores[0] > scores[1]
    labels = page.figures[0]["layout"]["yaxis"]["ticktext"]
    was = [int(label.partition("#")[2]) for label in labels]
    assert was == [item.rank_before for item in explanation.after.items[:10]]


@pytest.mark.parametrize("key", WITH_CONTROLS)
def test_every_question_can_be_answered_on_a_static_site_and_none_is_at_the_start(key):
    opening = Page(key)
    assert len(opening.answers) == 2
    for number, question in enumerate(opening.all("question")):
        answers = [page.answers[number] for page in static_pages(key)]
        if len(question["answers"]) == 1:
            assert any(answers) and not opening.answers[number], question["prompt"]
        else:
            assert all(len(right) == 1 for right in answers)


def test_the_tasks_accept_just_the_settings_that_they_ask_for():
    def accepted(key, number):
        return [page for page in static_pages(key) if page.answers[number]]

    def extreme(key, number):
        return max(page.numbers[number] for page in static_pages(key) if page.numbers[number:])

    assert {page.numbers[-1] for page in accepted("search", 1)} == {extreme("search", -1)}
    assert [page.numbers[2:4] for page in accepted("expansion", 0)] == [[5, 13]]
    assert {page.numbers[-1] for page in accepted("drift", 0)} == {extreme("drift", -1)}
    losing = [page for page in static_pages("drift") if page.numbers[3] < page.numbers[2]]
    assert accepted("drift", 1) == losing[:1]
    assert max(page.numbers[-2] for page in accepted("diffusion", 0)) < 23
    assert all(
        "prefers red. Mutual rank prefers green" in p.caption for p in accepted("density", 0)
    )
    assert all("green. Mutual rank prefers red" in p.caption for p in accepted("density", 1))
    assert [page.values["b"] for page in accepted("b", 0)] == [0.5]
    full = Page("votes").numbers[1]
    assert (
        accepted("votes", 0) == [p for p in static_pages("votes") if p.numbers[1] >= full - 5][:1]
    )


@pytest.mark.parametrize("key", WITH_CONTROLS)
def test_a_static_page_links_only_to_its_states(key):
    states = LESSONS[key].states()
    assert len(states) <= 150 and {} in states
    for state, page in list(zip(states, static_pages(key), strict=True))[::7]:
        axes = [axis for b in page.all("board") for h in b["handles"] for axis in h["axes"]]
        controls = [*page.all("dial"), *page.all("switch"), *axes]
        changes = [{control["name"]: stop} for control in controls for stop in control["stops"]]
        changes += [go for chart in page.all("chart") for *_, go in chart["targets"]]
        assert len(changes) > 1
        for change in changes:
            assert {name: text for name, text in (state | change).items() if text} in states
        for step in page.blocks[0]["steps"]:
            assert [name for name, text in (state | step["go"]).items() if text] == ["step"]
    assert [step["go"]["step"] for step in page.blocks[0]["steps"]] == list(LESSONS)


@pytest.mark.parametrize("key", WITH_CONTROLS)
def test_the_named_figures_are_those_on_the_page_and_are_valid(key, bundled):
    page = Page(key)
    assert list(LESSONS[key].figures(page.values, bundled).values()) == page.figures
    for figure in page.figures:
        go.Figure(figure)
    blocks.packed(page.blocks)  # refuses NaN


@pytest.mark.parametrize(
    ("text", "value"),
    [("", 0.95), ("x", 0.95), ("nan", 0.95), ("0.504", 0.5), ("-3", 0), ("inf", 0.99)],
)
def test_any_text_in_a_link_gives_the_nearest_setting(text, value):
    assert LESSONS["diffusion"].values({"alpha": text})["alpha"] == value


def test_the_teachers_links_open_each_lesson_at_settings_that_it_has():
    text = (HOME / "docs" / "teaching.md").read_text(encoding="utf-8")
    links = [dict(parse_qsl(query)) for query in re.findall(r"/learn\?([^)]+)", text)]
    assert {link["step"] for link in links} == LESSONS.keys()
    for link in links:
        lesson = LESSONS[link.pop("step")]
        assert link in lesson.states()


def outcomes(collection):
    return {key: finding.outcome for key, finding in claims.measured(collection).items()}


def unmeasured(collection):
    return {key for key, outcome in outcomes(collection).items() if outcome is Outcome.UNMEASURED}


def test_a_contest_reports_the_mean_scores_and_the_side_that_wins(bundled):
    alone, expanded = {"Alone": Baseline()}, {"Expanded": POSTER}
    finding = contest(bundled, expanded, alone, most=20)
    assert finding.outcome is Outcome.HOLDS
    gain = finding.numbers["Expanded"] - finding.numbers["Alone"]
    assert f"+{gain:.1f}" in finding.reason and "on 20 queries" in finding.reason
    assert contest(bundled, alone, expanded, most=20).outcome is Outcome.FAILS


@pytest.mark.parametrize(
    ("interval", "outcome"),
    [((0.1, 0.5), Outcome.HOLDS), ((-3, 0.9), Outcome.FAILS), ((-6, 6), Outcome.UNCLEAR)],
)
def test_a_wide_interval_decides_nothing(vectors, monkeypatch, interval, outcome):
    monkeypatch.setattr("qe_demo.lessons.findings.bootstrap_interval", lambda _, groups: interval)
    assert contest(vectors, {"One": Baseline()}, {"Other": Baseline()}, 5).outcome is outcome


def test_the_share_of_right_pivots_follows_the_size_of_the_classes():
    def finding(size):
        labels = np.repeat([0, 1, 2], size)
        noise = np.random.default_rng(0).normal(0, 0.01, (len(labels), 3))
        collection = Collection.from_vectors(np.eye(3)[labels] + noise, labels=labels)
        return measurements.pivots_are_right(collection)

    assert list(finding(21).numbers.values()) == pytest.approx([100, 80, 40, 100 * 20 / 62])
    expected = [Outcome.FAILS, Outcome.PARTLY, Outcome.HOLDS]
    assert [finding(size).outcome for size in (11, 21, 61)] == expected


def test_density_is_even_on_a_ring_and_uneven_with_a_crowd_on_it():
    ring = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    for angles, outcome in ((ring, Outcome.FAILS), (np.r_[ring, ring[:40] / 50], Outcome.HOLDS)):
        collection = Collection.from_vectors(np.column_stack([np.cos(angles), np.sin(angles)]))
        assert measurements.density_varies(collection).outcome is outcome


def test_the_objective_is_least_at_the_closed_form_and_nowhere_else(vectors, monkeypatch):
    finding = measurements.closed_form_is_least(vectors)
    prior, closed_form, solver = finding.numbers.values()
    assert finding.outcome is Outcome.HOLDS
    assert closed_form == pytest.approx(solver) and closed_form < prior == pytest.approx(100)
    monkeypatch.setattr(Round, "probabilities", property(lambda r: r.prior, lambda *_: None), False)
    assert measurements.closed_form_is_least(vectors).outcome is Outcome.FAILS


def test_claims_that_a_collection_cannot_test_say_so(vectors, photos):
    assert unmeasured(vectors) == {"selection", "rivals"}
    assert unmeasured(photos) == {"density"}
    unlabelled = Collection.from_vectors(clustered(60)[0])
    assert claims.CLAIMS.keys() - unmeasured(unlabelled) == {"cost", "objective", "density"}


@pytest.mark.parametrize("labels", [[0], [0, 0], [0, 1], [0, 0, 0, 1, 1, 1]])
def test_the_claims_page_copes_with_tiny_collections(labels):
    collection = Collection.from_vectors(clustered(6)[0][: len(labels)], labels=labels)
    page = Page("claims", collection=collection)
    assert page.numbers[:2] == [12, len(labels)] and sum(page.numbers[2:]) == 12
    blocks.packed(page.blocks)


def test_the_whole_graph_of_a_large_collection_is_never_built(vectors, monkeypatch):
    monkeypatch.setattr(measurements, "LARGEST_GRAPH", 100)
    for key in ("cost", "robustness"):
        finding = claims.CLAIMS[key].measure(vectors)
        assert finding.outcome is Outcome.UNMEASURED and f"{420 * 49:,} links" in finding.reason


def test_the_claims_page_shows_the_findings_that_are_ready(vectors):
    findings = claims.measured(vectors)
    page = Page("claims", collection=vectors, findings={"drift": findings["drift"]})
    assert "1 of 12 claims done" in page.caption
    [rows] = [bars["rows"] for bars in page.all("bars")]
    printed = {row["text"]: float(row["value"]) for row in rows}
    assert printed == pytest.approx(findings["drift"].numbers, abs=0.051)
    figure = LESSONS["claims"].figures({}, vectors)["drift"]
    assert list(go.Figure(figure).data[0].x) == list(findings["drift"].numbers.values())
