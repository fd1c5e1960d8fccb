import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.project import wait_until
from tests.web.server import Server

TOKEN = "correct-horse-battery"


def start(project, *flags):
    process = project.start("hotspider", "serve", "--port", 0, *flags)
    return process, Server(
        wait_until(lambda: re.search(r"Serving on (http://[\d.:]+)", process.log.read_text()))[1]
    )


def test_serve_with_crawl_is_a_whole_installation_and_stops_on_sigterm(project, serve):
    project.env["HOTSPIDER_TOKEN"] = TOKEN
    project.write("news", f"url: {serve({'/': '<p>Story'}).url}/\ndelay: 0\nrows: p\nfields: {{title: .}}")
    process, server = start(project, "--crawl")
    results = wait_until(lambda: server.query("select title from entries", token=TOKEN)["results"])
    assert results == {"entry": {"title": "Story"}}
    process.send_signal(signal.SIGTERM)
    assert process.wait(15) == 0
    assert not re.search(f"Traceback|{TOKEN}", process.log.read_text())


def test_ctrl_c_ends_a_query_that_is_waiting_for_a_site(project, serve):
    released = threading.Event()
    site = serve({"/robots.txt": lambda hit: released.wait(60) and ""})
    process, server = start(project, "--allow-private")
    with ThreadPoolExecutor() as caller:
        response = caller.submit(server.yql, "select * from html where url=@url", url=site.url)
        wait_until(lambda: site.hits)
        process.send_signal(signal.SIGINT)
        assert process.wait(15) == 0
    released.set()
    assert response.result().status_code == 503
    assert "Traceback" not in process.log.read_text()


def test_a_port_in_use_is_one_message(project, serve):
    address, port = serve().url[7:].split(":")
    result = project.hotspider("serve", "--host", address, "--port", port, status=1)
    assert result.stderr == f"Port {port} on {address} is in use. Choose another with --port.\n"


def test_a_data_folder_that_cannot_be_written_is_reported_at_the_start(project):
    project.env |= {"MONGO_URI": "", "HOTSPIDER_DATA_DIR": "scrapy.cfg"}
    process, server = start(project)
    wait_until(lambda: "Set HOTSPIDER_DATA_DIR" in process.log.read_text())
    assert server.get("/api/v1/boards").status_code == 503
