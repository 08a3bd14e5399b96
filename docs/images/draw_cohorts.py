"""Draws cohorts.png from a finished demo: `python docs/images/draw_cohorts.py [DEMO_DIR]`."""

import sys
from pathlib import Path

import altair as alt

import atrisk
from atrisk._demo.pages import simulation_chart
from atrisk._demo.results import cohorts
from atrisk.report._marks import INK, MUTED

with atrisk.connect(sys.argv[1] if len(sys.argv) > 1 else ".") as warehouse:
    chart = simulation_chart(cohorts(warehouse, "simulation")).chart

title = alt.Title(
    "A censored label teaches a model that new customers are safe",
    subtitle="Mean predicted risk for held-out simulated customers",
    anchor="start",
    color=INK,
    fontSize=16,
    subtitleColor=MUTED,
    offset=12,
)
picture = chart.properties(title=title, height=240, padding=14)
picture.save(Path(__file__).with_name("cohorts.png"), scale_factor=1.5)
