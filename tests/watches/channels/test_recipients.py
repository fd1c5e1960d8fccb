"""An Apprise URL that names several recipients."""

import pytest

from hotspider.demo.server import Answer
from hotspider.watches.channels.channel import Channel


def test_one_that_fails_makes_no_other_get_the_message_again(bench, serve):
    site = serve({"*": lambda hit: Answer(status=500 if hit.path.endswith("/bob") else 200)})
    bench.watch(notify=site.url.replace("http://", "ncloud://user:secret@") + "/ann/bob")
    bench.crawl(bench.snapshot("forum", "马刺"))
    bench.crawl()
    names = [hit.path.rpartition("/")[2] for hit in site.hits]
    assert names.count("ann") == 1 and names.count("bob") > 1
    assert bench.db.alerts.find_one()["unsent"]


@pytest.mark.parametrize(
    ("url", "count"),
    [
        (f"pover://{'u' * 30}@{'a' * 30}/phone/%23family", 2),
        ("matrix://user:secret@chat.invalid/%23one/%23two/@ann", 3),
        ("rocket://user:secret@chat.invalid/%23one/@ann", 2),
        ("mmost://chat.invalid/token?channel=one,two", 2),
        (f"twilio://AC{'a' * 32}:{'b' * 32}@15550000000/15550000001/15550000002", 2),
        ("dingtalk://token/13800000001/13800000002", 1),  # one message mentions both
        ("signal://chat.invalid/15550000000/15550000001/15550000002?batch=yes", 1),
    ],
)
def test_each_that_takes_a_request_of_its_own_is_a_recipient(url, count):
    assert len({one.id for one in Channel(url).recipients}) == count
