"""The playground, in a real browser."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import QUERIES, corpus, http, make_index, serve

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
WORDS = QUERIES["aviation"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def hostile(engine):
    text = {"type": "text", "analyzer": "whitespace"}
    documents = [
        {"_id": f"<b>{n}</b>", "title": HOSTILE, "text": f"{doc['text']} <i>tag</i> <i>tag</i>"}
        for n, doc in enumerate(corpus(36)[::6])
    ]
    return make_index(engine, documents + corpus(30)[1::6], {"properties": {"text": text}})


@pytest.fixture(scope="module")
def proxy(engine, articles, hostile):
    with serve(engine, "--expand", f"{articles}:title,text", "--expand", f"{hostile}:text") as service:
        yield service


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def ask(page, words):
    page.get_by_label("Query", exact=True).fill(words)
    page.keyboard.press("Enter")


def ids(page, side):
    return page.locator(f"#{side} li").evaluate_all("hits => hits.map(hit => hit.dataset.id)")


def test_it_shows_what_the_proxy_does(page, proxy, engine, articles):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.goto(proxy.admin, wait_until="networkidle")
    ask(page, WORDS)
    expect(page.get_by_role("status")).to_contain_text("Expanded by bordex")

    body = {"query": {"multi_match": {"query": WORDS, "fields": ["title", "text"]}}}
    before = http("POST", f"{engine}/{articles}/_search", body | {"size": 100}).ids
    after = http("POST", f"{proxy.url}/{articles}/_search", body).ids
    assert (ids(page, "before"), ids(page, "after")) == (before[:10], after)
    assert after != before[:10]
    for rank, (id_, moved) in enumerate(
        zip(after, page.locator("#after .tag").all_inner_texts(), strict=True), 1
    ):
        was = before.index(id_) + 1
        assert moved == (
            "same" if was == rank else f"▲ up from {was}" if was > rank else f"▼ down from {was}"
        )

    explanation = http("POST", f"{proxy.url}/{articles}/_bordex/explain", body).json
    assert page.locator("#terms tbody th").all_inner_texts() == [
        term["term"] for term in explanation["terms"]
    ]
    assert page.locator("#dropped tbody th").all_inner_texts() == [t["term"] for t in explanation["dropped"]]
    assert page.locator("#feedback tbody th").all_inner_texts() == [d["_id"] for d in explanation["feedback"]]
    expect(page.locator("#terms thead")).to_contain_text("KLDCo-occurrenceInformation gainRSVBordaWordNet")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert json.loads(page.evaluate("() => navigator.clipboard.readText()")) == explanation["dsl"]

    page.get_by_label("Method").select_option("rm3")
    expect(page.get_by_role("status")).to_contain_text("Expanded by rm3")
    expect(page.locator("#terms thead")).to_contain_text("RM3")
    assert all(url.startswith(proxy.admin) for url in requests)
    assert complaints == []


def test_documents_text_stays_text(page, proxy, hostile):
    page.goto(proxy.admin, wait_until="networkidle")
    page.get_by_label("Index").select_option(hostile)
    ask(page, f"{WORDS} {HOSTILE}")
    expect(page.locator("#after .title").first).to_have_text(HOSTILE)
    expect(page.locator("#terms")).to_contain_text("<i>tag</i>")
    expect(page.locator("#feedback tbody th").first).to_contain_text("<b>")
    assert page.locator("main :is(img, script, b, i)").count() == 0
    assert page.title() == "Bordex playground"
    assert HOSTILE in json.dumps(json.loads(page.locator("#dsl").inner_text())).replace('\\"', '"')


def test_empty_results_and_errors_are_explained(page, proxy):
    page.goto(proxy.admin, wait_until="networkidle")
    ask(page, "zzzz")
    expect(page.get_by_role("status")).to_contain_text("(no_hits) The first pass found nothing")
    expect(page.locator("#before")).to_have_text("No document matches.")
    ask(page, '{"query": {"match": {"text": "wheat"}}, "sort": ["year"]}')
    expect(page.get_by_role("status")).to_contain_text("not_ranked")
    ask(page, '{"query": {"mach": {}}}')
    expect(page.get_by_role("alert")).to_contain_text("unknown query [mach]")
    expect(page.locator("#results")).to_be_hidden()
    ask(page, "{oops")
    expect(page.get_by_role("alert")).to_contain_text("strict JSON")


def test_what_a_method_adds_to_feedback_documents_is_shown(page, proxy):
    def with_more(route):
        answer = route.fetch().json()
        answer["feedback"][1] |= {"similarity": 0.81234, "reason": "chosen by the model"}
        route.fulfill(json=answer)

    page.route("**/compare", with_more)
    page.goto(proxy.admin, wait_until="networkidle")
    ask(page, WORDS)
    expect(page.locator("#feedback thead")).to_contain_text("SimilarityReason")
    expect(page.locator("#feedback tbody tr").nth(1)).to_contain_text("0.812chosen by the model")


def test_the_token_is_asked_for_and_kept_nowhere(page, engine, articles):
    with serve(engine, "--expand", f"{articles}:text", env={"BORDEX_ADMIN_TOKEN": "sesame"}) as guarded:
        page.goto(guarded.admin)
        expect(page.get_by_role("alert")).to_contain_text("admin token")
        assert articles not in page.content()
        page.get_by_label("Query", exact=True).fill(WORDS)
        page.get_by_label("Admin token").fill("sesame")
        page.get_by_label("Cluster user").fill("zoë")
        page.get_by_label("Password").fill("pw")
        with page.expect_request("**/compare") as sent:
            page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("Expanded")
        assert sent.value.headers["authorization"] == "Basic em/Dqzpwdw=="
        assert page.context.storage_state() == {"cookies": [], "origins": []}
        assert "sesame" not in page.url + page.content() + page.evaluate(
            "() => JSON.stringify(sessionStorage)"
        )


def test_another_sites_page_can_neither_drive_nor_frame_it(page, proxy, articles, tmp_path):
    (tmp_path / "index.html").write_text(f'<iframe src="{proxy.admin}/"></iframe>')
    script = """async ([url, body]) => {
        const post = (options) => fetch(url, {method: "POST", body, ...options}).then(r => r.type, () => "blocked");
        return [await post({headers: {"Content-Type": "application/json"}}), await post({mode: "no-cors"})];
    }"""
    statuses = []
    page.on("response", lambda response: "compare" in response.url and statuses.append(response.status))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        for host in ("127.0.0.1", "localhost"):  # to the browser, the same site and another one
            page.goto(f"http://{host}:{site.server_port}/")
            question = json.dumps({"index": articles, "query": WORDS})
            assert page.evaluate(script, [f"{proxy.admin}/playground/compare", question]) == [
                "blocked",
                "opaque",
            ]
            assert page.frames[1].locator("#query").count() == 0
        site.shutdown()
    assert set(statuses) == {403}


def test_the_route_refuses_bad_questions(proxy, articles):
    def status(question, **headers):
        return http("POST", f"{proxy.admin}/playground/compare", question, headers=headers).status

    question = {"index": articles, "query": WORDS}
    assert status(question) == 200
    assert status(question, **{"Content-Type": "text/plain"}) == 415
    assert status(question | {"index": "not-enrolled"}) == 400
    assert status(question | {"method": "nonsense"}) == 400
    assert status(b'{"index": "\xff"}') == 400
