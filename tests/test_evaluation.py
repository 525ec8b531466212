import csv
import io
import json
from itertools import pairwise

import numpy as np
import pytest
import pytrec_eval
from helpers import clustered
from scipy import stats

from qe_demo import Collection, UserError, evaluate
from qe_demo.evaluation.significance import bootstrap_interval, holm, paired_p_value
from qe_demo.metrics.judged import JudgedRanking, movers
from qe_demo.metrics.measures import revisited_precision_at
from qe_demo.metrics.verdicts import Verdicts
from qe_demo.rerank.method import Baseline
from qe_demo.sources.truth import Judgement


def verdicts(pattern, relevant_count=None):
    """+ is relevant, - wrong and ? ignored."""
    return Verdicts(
        np.array(["-+?".index(sign) for sign in pattern]), relevant_count or pattern.count("+")
    )


@pytest.mark.parametrize(
    ("ranking", "expected"),
    [
        (verdicts("-+"), 0.25),
        (verdicts("++-"), 1),
        (verdicts("?-?+"), 0.25),
        (verdicts("+-+"), (1 + (1 / 2 + 2 / 3) / 2) / 2),
        (verdicts("+-", relevant_count=2), 0.5),
        (verdicts("--", relevant_count=1), 0),
    ],
)
def test_average_precision_by_hand(ranking, expected):
    assert ranking.average_precision == pytest.approx(100 * expected)


def test_precision_by_hand():
    ranking = verdicts("+?-+--")
    assert ranking.precisions / 100 == pytest.approx(
        [1, np.nan, 1 / 2, 2 / 3, 2 / 4, 2 / 5], nan_ok=True
    )
    assert [revisited_precision_at(k, ranking.found) / 100 for k in (1, 2, 10)] == pytest.approx(
        [1, 1 / 2, 2 / 3]
    )


def test_movers_by_hand():
    def judged(ids):
        ids = np.array(ids)
        return JudgedRanking(ids, ids, np.argsort(ids) + 1, Verdicts.of(ids, Judgement([0, 1], [])))

    rescued, worse = movers(judged([0, 2, 3, 4, 1]), judged([1, 4, 0, 2, 3]))
    assert rescued.tolist() == [1]
    assert worse.tolist() == [0]
    assert movers(judged([0, 1, 2, 3]), judged([0, 3, 1, 2]))[1].tolist() == [1, 3]


def test_significance_agrees_with_scipy(random):
    differences = random.normal(0.4, 1, 14)
    exact = stats.permutation_test(
        [differences], np.mean, permutation_type="samples", n_resamples=np.inf
    )
    interval = stats.ttest_1samp(differences, 0).confidence_interval()
    assert paired_p_value(differences) == pytest.approx(exact.pvalue, abs=0.015)
    assert bootstrap_interval(differences) == pytest.approx(interval, abs=0.02)
    assert paired_p_value(np.zeros(5)) == 1


def test_copies_of_a_query_add_no_confidence(random):
    differences = random.normal(0.4, 1, 11)
    copies, groups = np.repeat(differences, 5), np.repeat(np.arange(11), 5)
    assert bootstrap_interval(copies, groups) == pytest.approx(bootstrap_interval(differences))
    assert paired_p_value(copies, groups) == paired_p_value(differences)


def test_the_report_resamples_landmarks(bundled):
    report = evaluate(bundled, "knn-rerank")
    before, after = (np.array([*row.per_query.values()]) for row in report.rows.values())
    by_landmark = (after - before).reshape(11, 5).mean(axis=1)
    assert report.rows["knn-rerank"].interval == pytest.approx(bootstrap_interval(by_landmark))


def test_several_collections_in_one_table(photos, tmp_path):
    rows, labels = clustered(60)
    relevant = labels[:12, None] == labels[12:]
    np.savez(tmp_path / "<b>_.npz", database=rows[12:], queries=rows[:12], relevant=relevant)
    sources = [tmp_path / "<b>_.npz", photos]
    table = evaluate(sources, ["aqe", "spatial"], metrics=["ap", "recall@1"])
    alone = [evaluate(source, "aqe", metrics="ap").rows["aqe"] for source in sources]
    scores, gain = [row.scores["ap"] for row in alone], np.mean([row.gain for row in alone])

    headings, _, aqe, spatial = table.sheets[0].cells
    assert headings == ["Method", "<b>_", "out", "Mean gain"]
    assert aqe == ["aqe", *(f"{score:.1f}" for score in scores), f"{gain:+.1f}"]
    assert (spatial[1], spatial[3]) == ("", "")
    assert json.loads(table.to_json())["mean_gain"]["aqe"]["ap"] == pytest.approx(gain)
    assert table.to_pandas().loc[("out", "aqe"), "ap"] == scores[1]
    assert len(table.to_pandas(per_query=True)) == 12 + 15
    assert "&lt;b&gt;_" in table._repr_html_()
    assert r"\<b\>\_" in table.to_markdown()
    assert r"\textless{}b\textgreater{}\_ & out" in table.to_latex()
    table.write_trec(tmp_path / "runs")
    assert len(list(tmp_path.glob("runs/*/aqe.run"))) == 2


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_leave_one_out_by_hand():
    # Item 0 finds A before its twin; item 2 likewise. Item 1 has nobody to find.
    collection = Collection.from_vectors([[1, 0], [1, 1], [0, 1]], labels=["a", "A", "a"])
    report = evaluate(collection, [])
    assert report.rows["baseline"].per_query == {"0": 25, "2": 25}
    assert report.title == "Class labels, leave-one-out: 2 queries, 3 items"


def test_labels_never_reach_a_ranking(vectors):
    unlabelled = Collection.from_vectors(clustered(420)[0])
    assert unlabelled.search(4).ids.tolist() == vectors.search(4).ids.tolist()
    with pytest.raises(UserError, match="no ground truth"):
        evaluate(unlabelled)


def test_the_renderers_agree_and_a_sample_says_so(vectors):
    report = evaluate(vectors, ["aqe", "mutual-rank"], reference="aqe", max_queries=40)
    ours, aqe = report.rows["mutual-rank"], report.rows["aqe"]
    assert ours.gain == pytest.approx(ours.map - aqe.map)
    assert ours.wins + ours.ties + ours.losses == 40
    assert ours.wins == sum(ours.per_query[q] > aqe.per_query[q] + 0.01 for q in ours.per_query)
    assert json.loads(report.to_json())["methods"]["mutual-rank"]["map"] == ours.map
    assert float(list(csv.DictReader(io.StringIO(report.to_csv())))[2]["map"]) == ours.map
    assert f"mutual-rank & {ours.map:.1f} & {ours.gain:+.1f}" in report.to_latex()
    for text in (str(report), report.to_json(), report.to_csv(), report.to_latex()):
        assert "leave-one-out: a random sample of 40 of the 420 queries" in text


def test_names_stay_text_in_exports():
    collection = Collection.from_vectors(np.eye(2) + 1, ["=1+1", "a b"], labels=["x", "x"])
    report = evaluate(collection, {r"50%_<b>\x": Baseline()})
    assert report.to_csv(per_query=True).splitlines()[1].startswith("'=1+1,")
    assert r"50%_&lt;b&gt;\x" in report._repr_html_()
    assert r"50\%\_\textless{}b\textgreater{}\textbackslash{}x &" in report.to_latex()


def test_trec_runs_load_with_the_same_precision(bundled, tmp_path):
    report = evaluate(bundled, ["mutual-rank"])
    report.write_trec(tmp_path / "runs")
    qrels = pytrec_eval.parse_qrel((tmp_path / "runs/qrels.txt").read_text().splitlines())
    run = pytrec_eval.parse_run((tmp_path / "runs/mutual-rank.run").read_text().splitlines())
    theirs = pytrec_eval.RelevanceEvaluator(qrels, {"P_10"}).evaluate(run)
    for topic in bundled.truth.topics:
        ours = Verdicts.of(bundled.search(topic, top=None).ids, bundled.truth.judge(topic))
        assert theirs[topic.name]["P_10"] == pytest.approx(
            ours.precisions[ours.by_place != 2][9] / 100
        )
        assert all(a > b for a, b in pairwise(run[topic.name].values()))
        assert run[topic.name].keys().isdisjoint(bundled.names[i] for i in topic.grades["junk"])
    with pytest.raises(UserError, match="already holds something"):
        report.write_trec(tmp_path / "runs")


def test_a_table_of_places_has_their_metric(vectors):
    rows = clustered(60)[0]
    places = Collection.from_vectors(rows, coordinates=np.c_[np.arange(60) // 6, np.zeros(60)])
    for other, metric in ((places, "recall@1"), (vectors, "map")):
        table = evaluate({"one": places, "other": other}, [], max_queries=5)
        assert list(table.reports["one"].rows["baseline"].scores) == [metric]
