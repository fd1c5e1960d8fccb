"""Links that act, as well-known software writes them, and links that only look so."""

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.messages import Reply
from hotspider.parsing.actions import ActionGuard
from hotspider.parsing.page import parse_page

SITE = "https://club.test"

ACTING = """
    /accounts/logout/ /users/sign_out?next=/ /Logoff.aspx /delete?id=7 /posts/5/delete/
    /admin/blog/post/5/delete/ /deleteUser.do?id=3 /del_news.php?id=3 /delete-post/5
    /index.php/Admin/News/del/id/5.html /#/posts/5/delete /index.php?r=post/delete&id=5 /posts/5/like
    /vote?id=5&how=up /newsletter/unsubscribe/abc /帖子/删除/5 /wp-admin/post.php?post=5&action=trash
    /wp-login.php?action=logout /wp-admin/comment.php?c=5&action=approvecomment
    /wp-admin/plugins.php?plugin=a&_wpnonce=1a2b3c4d5e /shop/?add-to-cart=12 /cart/?remove_item=9f3c
    /w/index.php?title=Tea&action=rollback&from=Ann /w/index.php?title=Tea&action=watch
    /wiki/Special:UserLogout /w/index.php?title=Special:UserLogout
    /w/index.php?title=Tea&action=markpatrolled&rcid=5 /ucp.php?mode=logout&sid=1
    /ucp.php?mode=delete_cookies /posting.php?mode=soft_delete&p=5 /index.php?mark=forums
    /viewtopic.php?t=5&bookmark=1&hash=1a2b3c4d /viewtopic.php?t=5&unwatch=topic
    /member.php?mod=logging&action=logout /home.php?mod=spacecp&ac=favorite&id=5
    /plugin.php?id=sign&formhash=1a2b /home.php?mod=spacecp&ac=pm&op=delete /list?delete=5
    /x?_method=DELETE /node/5/x?token=abc
"""
PAGES = """
    /blog/how-to-logout /blog/how-to-delete-a-file /blog/how-to-delete-a-file/2 /catalog/outlet
    /2024/05/delete-facebook /questions/123/remove-duplicates-python /wiki/Delete /wiki/Delete_key
    /tag/delete/ /search?q=delete /?s=log+out /w/index.php?title=Delete&action=history
    /w/index.php?title=Tea&action=edit /viewtopic.php?t=5&sid=0123abcd /forum.php?mod=viewthread&tid=5
    /wp-admin/edit.php?post_status=trash /login?next=/logout /join /watch?v=5 /followers?id=5
    /delivery/5 /delhi?id=5 /model/5 /如何删除文件 /list?page_token=abc /list?deleted=0 /vote?page=2
"""


def site(keys="headers: {Cookie: a=b}", start=f"{SITE}/"):
    return parse_source(f"kind: site\nstart_urls: {start}\n{keys}", "club")


@pytest.mark.parametrize("path", ACTING.split())
def test_an_address_that_acts(path):
    assert ActionGuard(site()).acts(SITE + path)
    assert not ActionGuard(site("")).acts(SITE + path)


@pytest.mark.parametrize("path", PAGES.split())
def test_an_address_of_a_page(path):
    assert not ActionGuard(site()).acts(SITE + path)


def test_the_key_that_a_start_url_has_is_no_nonce():
    guard = ActionGuard(site("", f"{SITE}/?token=abc"))
    assert (guard.acts(f"{SITE}/a?token=abc"), guard.acts(f"{SITE}/logout?token=abc")) == (False, True)


@pytest.mark.parametrize(
    ("link", "acts"),
    [
        ("""<a href=/x onclick="return confirm('Sure?')">x</a>""", True),
        ("""<a href=/x onclick="showDialog('确定？', 'confirm')">x</a>""", True),
        ("""<b onclick="if (confirm('Sure?')) location.href = '/x'">x</b>""", True),
        ("<a href=/x data-turbo-confirm=Sure>x</a>", True),
        ("<a href=/x class=submitdelete>x</a>", True),
        ("<a href=/x title='Delete this post'><i></i></a>", True),
        ("<a href=/x><img alt=Remove></a>", True),
        ("<a href=/x>Mark forums read</a>", True),
        ("<a href=/x>[删除]</a>", True),
        ("<a href=/x>退出登录</a>", True),
        ("<a href=/x>How to delete a file</a>", False),
        ("<a href=/x>Delete a branch in Git</a>", False),
        ("<a href=/x>Close Encounters</a>", False),
        ("<a href=/x>如何删除文件</a>", False),
        ("<a href=/x>英国退出欧盟</a>", False),
        ("<a href=/x onclick='track(5)'>Senate confirms judge</a>", False),
    ],
)
def test_markup(link, acts):
    parsed = parse_page(Reply(url=f"{SITE}/", body=f"<meta charset=utf-8>{link}".encode()), site())
    assert parsed.acting_links == ({f"{SITE}/x"} if acts else set())
