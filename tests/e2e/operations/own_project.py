"""What a user does to a folder made by `hotspider init`."""

import json

PIPELINE = """
import json
import os

from itemadapter import ItemAdapter

class Checked:
    def process_item(self, item):
        fields = ItemAdapter(item)
        with open(os.environ["PIPELINE_LOG"], "a") as log:
            print(json.dumps([fields["source"], fields["title"]]), file=log)
        if "extra" in fields:
            fields["extra"]["checked"] = True
        return item
"""


def init(project):
    """Turn the project into one that `init` made, without the bundled sources, which name real hosts."""
    (project.folder / "scrapy.cfg").unlink()
    project.hotspider("init")
    for bundled in project.config_dir.glob("*.yaml"):
        bundled.unlink()
    del project.env["HOTSPIDER_CONFIG_DIR"]
    project.env["HOTSPIDER_DATA_DIR"] = str(project.folder.parent / "data")


def add_pipeline(project, package="myproject"):
    """The pipeline logs each item, and marks it in `extra`."""
    project.env["PIPELINE_LOG"] = str(project.folder.parent / "pipeline.log")
    (project.folder / package / "own_pipelines.py").write_text(PIPELINE)
    with (project.folder / package / "settings.py").open("a") as settings:
        settings.write(f"\nITEM_PIPELINES = {{'{package}.own_pipelines.Checked': 300}}\n")


def seen_by_pipeline(project):
    lines = (project.folder.parent / "pipeline.log").read_text().splitlines()
    return sorted(tuple(json.loads(line)) for line in lines)
