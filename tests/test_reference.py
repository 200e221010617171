"""The reference pages keep up with the code."""

import re

from benchmarks.harness import ROOT
from kernelgate import client
from kernelgate_core.tasks import TASKS
from kernelgate_server.runtime.settings import Settings


def test_every_setting_is_listed_with_its_description():
    rows = re.findall(r"^\| `--([\w-]+)` \|.*\| (.*) \|$", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    listed = {flag.replace("-", "_"): text.replace("`", "") for flag, text in rows}
    assert listed == {name: field.description for name, field in Settings.model_fields.items() if name != "service"}


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                    page.name
                )


def test_the_sdk_knows_the_cores_tasks():
    assert tuple(TASKS) == client.TASKS
