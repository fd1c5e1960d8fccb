from hotspider.demo.server import Answer


def hot_list(*titles, **keywords):
    return Answer.json([{"title": title, "heat": "1382 万热度"} for title in titles], **keywords)


def configure(project, name, url, **keys):
    lines = {
        "format": "json",
        "url": url,
        "rows": "'@'",
        "fields": "{title: title, heat: heat}",
        "delay": 0,
        **keys,
    }
    return project.write(name, "".join(f"{key}: {value}\n" for key, value in lines.items()))


def snapshots(project, name):
    stored = project.db.snapshots.find({"source": name}).sort("taken_at")
    return [[entry["title"] for entry in snapshot["entries"]] for snapshot in stored]
