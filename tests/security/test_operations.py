"""`bordex check` and the playground, for users with only the `read` privilege."""

import pytest

from tests.security.world import PASSWORD, login, marks_in
from tests.support import bordex, http

pytestmark = [pytest.mark.contract, pytest.mark.extended]


def check(secured, *flags, user="reader", password=PASSWORD):
    result = bordex(
        "check", "--upstream", secured, *flags, env={"BORDEX_USERNAME": user, "BORDEX_PASSWORD": password}
    )
    assert password not in result.stdout + result.stderr
    return result.returncode, result.stdout


def test_check_needs_only_read(secured, index):
    code, report = check(secured, "--expand", f"{index}:text,notes")
    assert code == 0, report
    assert "view_index_metadata" in report
    assert "the cluster ran the rewrite" in report
    assert f"--expand {index}:notes,text" in check(secured)[1]


def test_check_names_what_a_user_lacks(secured, index):
    code, report = check(secured, "--expand", f"{index}:notes", "--expand", "private:text", user="no-notes")
    assert code == 1
    assert "hidden from this user" in report
    assert "`read` privilege" in report
    assert "BORDEX_USERNAME" in check(secured, "--expand", f"{index}:text", password="mistaken")[1]


def test_the_playground_has_the_visitors_rights_only(proxy, index):
    def compare(headers):
        question = {"index": index, "query": "aircraft wing"}
        return http("POST", f"{proxy.admin}/playground/compare", question, headers=headers)

    assert compare({}).status == 401
    assert marks_in(compare(login("acme")).ok()) == {"acme", "notes"}
    assert marks_in(compare(login("globex")).ok()) == {"globex", "notes"}
    assert "notes" not in marks_in(compare(login("no-notes")).ok())
