"""Takes the tutorial's pictures from its report: `python docs/images/draw_tutorial.py REPORT.html`."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    page.wait_for_selector("body[data-drawn]")
    page.add_style_tag(content="header, #forecast { padding: 16px; border: 0; }")
    for name, selector in {"opening": "header", "forecast": "#forecast"}.items():
        page.locator(selector).screenshot(path=Path(__file__).with_name(f"tutorial_{name}.png"))
