"""A report as a manager reads it, in a browser: landmarks with a model, and eight groups with long names."""

import numpy as np
import pandas as pd
import pytest

import atrisk
from atrisk.cli.main import run
from atrisk.report._figures import Figures
from atrisk.report._model_figures import ModelFigures
from atrisk.report._study_page import study_page
from support.browser import opened, pointed_row

pytestmark = pytest.mark.filterwarnings("ignore::atrisk.AtriskWarning")

AS_OF = pd.Timestamp("2025-12-31")
REGIONS = [f"Enterprise customers of the northern and western sales region, number {n}" for n in range(8)]
LEGEND_IS_INSIDE = """figures => figures.every(figure => {
    const box = figure.getBoundingClientRect();
    const chart = figure.querySelector('.chart svg').getBoundingClientRect();
    return chart.right <= innerWidth && [...figure.querySelectorAll('.legend span')].every(name => {
        const own = name.getBoundingClientRect();
        return own.width > 0 && name.scrollWidth <= name.clientWidth + 1
            && own.left >= box.left && own.right <= box.right + 1
            && own.top >= box.top && own.bottom <= chart.top;
    });
})"""


@pytest.fixture(scope="module")
def customers():
    rng, size = np.random.default_rng(0), 3000
    began, usage = AS_OF - pd.to_timedelta(rng.integers(0, 700, size), "D"), rng.normal(size=size)

    def after(mean):
        return began + pd.to_timedelta(np.ceil(rng.exponential(mean, size)), "D")

    rows = {"began": began, "usage": usage, "region": rng.choice(REGIONS, size), "fee": 10}
    # Dropout depends on a feature, so a backtest weights by it.
    exits = {"churned": after(500 * np.exp(usage)), "lost": after(600 * np.exp(usage))}
    return pd.DataFrame(rows | exits)


def study_of(customers, **options):
    study = atrisk.spells(
        customers, None, "began", "churned", AS_OF.date(), "month", keep=["usage", "region", "fee"], **options
    )
    return study.declare(horizon=3, event_name="churn", origin_name="signup", subject_name="customer")


@pytest.fixture(scope="module")
def monthly(customers):
    unusable = customers.head(1).assign(began=pd.Timestamp("2025-03-12"), churned=pd.Timestamp("2025-03-01"))
    return (
        study_of(pd.concat([customers, unusable], ignore_index=True), dropout="lost")
        .landmarks("1 month", "2024-06-30")
        .features_as_of(keep=["usage", "region"])
    )


@pytest.fixture(scope="module")
def backtest(monthly):
    result = monthly.backtest(estimators={f"{REGIONS[0]} a": "linear", f"{REGIONS[0]} b": "linear"})
    for day in ("2025-05-31", "2025-06-30", "2025-12-31"):
        monthly.score(result.model, as_of=day)
    return result


@pytest.fixture(scope="module")
def path(monthly, backtest, tmp_path_factory):
    return monthly.report(
        tmp_path_factory.mktemp("report") / "page.html", by="region", backtest=backtest, value="fee"
    )


def test_landmarks_count_customers_and_their_churns(browser, path, monthly):
    rows = monthly.spells().query("excluded.isna()")
    subjects, churns = rows.subject_id.nunique(), rows.subject_id[rows.exit_type == "event"].nunique()
    with opened(browser, path) as tab:
        assert tab.text("h1") == "Churn within 3 months of a month end"
        assert f"{subjects:,} customers, observed at each month end, with {churns:,} cases" in tab.text(
            "#findings"
        )
        assert f"Churn was seen {churns:,} times" in tab.text("#intake")
        assert tab.page.locator("#findings li").count() == 5
        assert f"{(rows.exit_type == 'event').sum():,}" not in tab.text("p, dd, #intake")
        assert "Unanswered" not in tab.text("main")
        assert "depends most on usage: it is lower when that is high" in tab.text("#drivers")
        assert "in fee" in tab.text("#forecast") and "2025-06-30" in tab.text("#live .finding")


def test_the_scores_are_the_backtests_and_a_tie_is_a_tie(browser, path, backtest):
    assert any("Censoring is modelled" in note for note in backtest.notes)
    scores = backtest.evaluation.iloc[0]
    with opened(browser, path) as tab:
        cells = tab.page.locator("#models > .scroll tbody tr").first.locator("td").all_text_contents()
        assert cells[1:] == [f"{scores.event_rate:.1%}", f"{scores.brier:.4f}", f"{scores.auc:.3f}"]
        assert "is tied with" in tab.text("#models") and "the best" not in tab.text("#models")


@pytest.mark.parametrize("width", [320, 390, 412, 768, 1280, "print"])
def test_every_line_can_be_told_apart(browser, path, width):
    with opened(browser, path, 1280 if width == "print" else width) as tab:
        if width == "print":
            tab.page.emulate_media(media="print")
            tab.page.evaluate("document.querySelector('main').style.width = '178mm'")
        assert tab.page.locator("figure").evaluate_all(LEGEND_IS_INSIDE)
        assert sorted(tab.page.locator("#groups .legend span").all_text_contents()) == REGIONS
        for selector in ("#groups .legend path", "#groups .role-mark.mark-line path"):
            for name in ("stroke", "stroke-dasharray"):
                assert (
                    len(
                        set(
                            tab.page.locator(selector).evaluate_all(
                                f"all => all.map(one => one.getAttribute('{name}'))"
                            )
                        )
                    )
                    == 8
                )
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert tab.complaints == []


@pytest.mark.parametrize("tap", [False, True])
def test_pointing_gives_every_line_as_the_table_has_it(browser, path, monthly, tap):
    with opened(browser, path, 390 if tap else 1280, has_touch=tap) as tab:
        for figure in tab.page.locator("figure").all():
            (early, in_table), (late, _) = (pointed_row(figure, across, tap) for across in (0.25, 0.97))
            assert early == in_table and early != late
        tip = dict(pointed_row(tab.page.locator("#groups figure"), 0.5, tap)[0])
        assert tab.complaints == []
    curves = monthly.kaplan_meier("region", times=[float(tip.pop("Months"))])
    assert tip == {row.region: f"{row.incidence:.1%}" for row in curves.itertuples()}


def test_the_page_follows_dark_mode(browser, path):
    with opened(browser, path, color_scheme="dark") as tab:
        assert tab.page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
        assert (
            tab.page.locator(".role-axis-label text").first.evaluate("text => getComputedStyle(text).fill")
            == "rgb(163, 174, 189)"
        )


def test_tiles_wrong_curves_and_a_cohort_of_one(browser, customers, tmp_path):
    founder = customers.head(1).assign(began=pd.Timestamp("2023-02-01"), region="the founder's")
    study = study_of(pd.concat([customers, founder], ignore_index=True), competing={"moved_away": "lost"})
    events = int(study.kaplan_meier(times=[3]).n_event.item())
    with opened(browser, study.report(tmp_path / "page.html", by="region")) as tab:
        assert f"{events / 3001:.1%}{events} of 3,001 customers" in tab.text(".tiles")
        assert [name[:6] for name in tab.page.locator("#curve .legend span").all_text_contents()[1:]] == [
            "Wrong:"
        ] * 2
        assert "median" not in tab.text("p, table").lower() and "Moved away" in tab.text("#competing .legend")
        assert "founder" not in tab.page.content() and "2023 Q1" not in tab.page.content()
        assert "Extrapolated" in tab.text("#tail .legend")


def test_ranking_and_calibration_are_judged_apart():
    rng, size = np.random.default_rng(0), 4000
    risk = 0.015 * np.exp(0.75 * rng.normal(size=size))
    rows = pd.DataFrame({"id": range(size), "t": np.where(rng.random(size) < risk, 1, 3)})
    figures = Figures(atrisk.spells_from_durations(rows, "id", "t", "t = 1"), 2)
    for factor, level in {1: "about right", 3: "too high"}.items():
        risks = pd.DataFrame(
            {"spell_id": rows.id, "model": "m", "horizon": 2.0, "risk": (factor * risk).clip(max=1)}
        )
        text = " ".join(
            each.headline for each in study_page(figures, None, ModelFigures(figures, None, risks)).findings
        )
        assert "“m” ranks subjects better than chance" in text and f"are {level}" in text


def test_from_init_to_a_page_with_names_a_verdict_and_a_rare_rate(browser, tmp_path):
    status = [*["gone"] * 200, *["here"] * 1798, "2", "2", *["gone"] * 248, *["here"] * 1752]
    rows = pd.DataFrame({"customer_id": range(4000), "state": status, "plan": np.repeat(["A", "B"], 2000)})
    rows.assign(tenure=np.where(rows.state == "here", 20, 5)).to_csv(tmp_path / "export.csv", index=False)
    options = "--id customer_id --duration tenure --event state --event-value gone --event-name churn"
    options += " --competing-value 2 --competing-name merged --keep plan --horizon 12 --unit month --name s"
    assert run(["init", str(tmp_path / "export.csv"), "--dir", str(tmp_path / "p"), *options.split()]) == 0
    (settings,) = (tmp_path / "p" / "models").rglob("*.yml")
    settings.write_text(
        settings.read_text().replace("event_name:", "origin_name: signup\n          event_name:")
    )
    assert run(["report", "--project-dir", str(tmp_path / "p"), "--by", "plan"]) == 0
    with opened(browser, tmp_path / "p" / "reports" / "s.html") as tab:
        assert tab.text("h1") == "Churn within 12 months of signup"
        assert "“B” is 2.4 points higher than “A”" in tab.text("#findings")
        assert "Customers followed" in tab.text(".tiles")
        assert "Another 0.050%" in tab.text("#competing .finding")
        assert dict(pointed_row(tab.page.locator("#competing figure"), 0.9)[0])["Merged"] == "0.050%"
