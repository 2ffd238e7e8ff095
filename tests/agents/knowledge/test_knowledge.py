import base64
import json

import pytest

from tests.support.agent_tasks import calling, hire, results
from tests.support.documents import archive, docx, pdf, upload, workbook
from tests.support.installation import eventually

ID = {"source_id": "handbook"}
LANGUAGES = {
    "refunded": "Refunds take five days.",
    "退款": "我们在五天内处理退款申请。",
    "返品": "返品は五日以内に受け付けます。",
    "배송": "배송은 무료입니다.",
    "ПОВЕРНЕННЯ коштів": "Правила поверненню товарів.",
    "creme brulee": "La crème brûlée est prête.",
    "strasse": "Die Straße ist gesperrt.",
    "वापसी": "वापसी नीति यहाँ है।",
    'sku "AB-77" OR (': "The part AB-77 is sold out.",
}


def search(caller, query, **more):
    return caller.call("search_knowledge", query=query, **more)["items"]


def test_search_finds_words_in_any_language(key):
    text = "\n".join(f"# {number}\n{line}" for number, line in enumerate(LANGUAGES.values(), 100))
    key.call("create_knowledge_source", **ID, text=text)

    for query, line in LANGUAGES.items():
        assert line in search(key, query)[0]["text"], query
    assert search(key, "*?!") == []


@pytest.mark.parametrize(
    ("filename", "content", "place", "text"),
    [
        ("a.txt", "Der Kaffee kostet fünf Euro, süß.".encode("utf-16"), "", "fünf Euro"),
        ("a.pdf", pdf("Tea", "Kaffee costs 5"), "Page 2", "Kaffee costs 5"),
        ("a.docx", docx("Tea", "Kaffee costs 5"), "", "Kaffee costs 5"),
        ("a.html", "<h1>Menu</h1><script>x</script><p>Kaffee &amp; cake", "Menu", "Kaffee & cake"),
        ("a.html", "<p>Tea" * 1000 + "<p>Kaffee costs 5", "", "Kaffee costs 5"),
        ("a.csv", "Item;Price\nKaffee;5,50\n", "", "Item: Kaffee; Price: 5,50"),
        ("a.xlsx", workbook({1: {"A": "Item"}, 2: {"A": "Kaffee"}}), "Prices", "Item: Kaffee"),
    ],
    ids=["txt", "pdf", "docx", "html", "html-with-open-tags", "csv", "xlsx"],
)
def test_each_format_is_searchable_once_it_is_saved(key, filename, content, place, text):
    key.call("create_knowledge_source", **ID, **upload(filename, content))

    (found,) = search(key, "kaffee")
    assert found["place"] == place
    assert text in found["text"]


@pytest.mark.parametrize(
    ("filename", "content", "words"),
    [
        ("scan.pdf", pdf(""), "OCR"),
        ("a.pdf", b"not a PDF", "damaged"),
        ("a.docx", archive({}), "damaged"),
        ("a.png", b"x", "cannot read .png"),
    ],
    ids=["scan", "not-pdf", "not-docx", "png"],
)
def test_a_file_with_no_text_is_refused_with_the_reason(key, filename, content, words):
    refusal = key.refusal("create_knowledge_source", **ID, **upload(filename, content))

    assert words in refusal["message"]
    assert key.call("list_knowledge_sources")["items"] == []


def test_an_address_is_fetched_and_cited(key, model):
    key.call("create_knowledge_source", **ID, url=f"{model.url}/models")

    assert search(key, "mock")[0]["url"] == f"{model.url}/models"
    missing = key.refusal("create_knowledge_source", source_id="x", url=f"{model.url}/none")
    assert "404" in missing["message"]


def test_an_agent_searches_only_the_approved_text_of_its_own_sources(owner, sayso, model):
    owner.call("create_knowledge_source", **ID, title="Handbook", text="# Refunds\nIn 5 days.")
    owner.call("create_knowledge_source", source_id="other", text="Refunds are secret.")
    sayso.new_owner(model).call("create_knowledge_source", **ID, text="Refunds elsewhere.")
    hire(owner, knowledge=["handbook"])
    owner.call("update_knowledge_source", **ID, base_revision=1, text="Refunds in 9 days.")

    (found,) = json.loads(results(owner, ("search_knowledge", {"query": "refund"})))

    cited = {"source_id": "handbook", "title": "Handbook", "place": "Refunds", "passage": 1}
    assert found == cited | {"text": "# Refunds\nIn 5 days."}


def test_a_large_source_has_a_small_revision_and_a_review_that_reaches_all_of_it(owner):
    text = "\n".join(f"# Part {n}\nThe common text of item n{n}." for n in range(6000))
    owner.call("create_knowledge_source", **ID, text=text)
    owner.approve(**ID)
    owner.call("update_knowledge_source", **ID, base_revision=1, text=f"{text}\nA late <b>line.")
    contents = "/sources/handbook/revisions/2/contents/"

    assert len(owner.call("get_revision", **ID, revision=2)["text"]) < 51_000
    assert contents in owner.http.get(owner.call("request_review", **ID)["url"]).text
    assert "A late &lt;b&gt;line." in owner.http.get(f"{contents}?page=120").text
    assert "A late &lt;b&gt;line." in owner.http.get(f"{contents}?changes=").text
    assert search(owner, "the common n5999")[0]["place"] == "Part 5999"
    assert len(search(owner, "the common text")) == 10
    exported = owner.call("export_knowledge_source", **ID, revision=1)["content_base64"]
    assert base64.b64decode(exported).decode() == text


def embedded(owner):
    source = owner.call("get_knowledge_source", **ID)
    return source["embedded_passages"] == source["passages"]


def test_embeddings_find_what_words_cannot_and_are_paid_for(owner, model):
    owner.use_model(model, alias="embedding", input_price=1000)
    text = "".join(f"# p{n}\nfiller{n}\n" for n in range(450)) + "# x\nsilent"
    owner.call("create_knowledge_source", **ID, text=text)
    hire(owner, knowledge=["handbook"])
    eventually(lambda: embedded(owner))

    run = owner.run("worker", calling(("search_knowledge", {"query": "listen"})))

    assert "silent" in json.loads(run["output"])[0]["text"]
    assert search(owner, "listen") == []
    assert run["cost"] > 0.002


def test_an_alias_that_is_set_later_is_caught_up_with(owner, model):
    owner.call("create_knowledge_source", **ID, text="Be silent.")
    hire(owner, knowledge=["handbook"])
    owner.use_model(model, alias="embedding")

    assert "Be silent." in results(owner, ("search_knowledge", {"query": "silent"}))
    eventually(lambda: embedded(owner))


def test_embedding_stops_at_the_spending_limit_and_says_so(owner, model):
    owner.use_model(model, alias="embedding", input_price=1000)
    owner.call("set_spend_limits", daily=0.01, monthly=1)

    owner.call("create_knowledge_source", **ID, text="Be silent. " * 50)

    eventually(lambda: any("could not be embedded" in each["title"] for each in owner.inbox()))
    assert model.requests() == []
    assert search(owner, "silent")


def test_a_deleted_sources_text_is_removed_after_a_day(sayso, owner):
    for source_id in ("handbook", "kept"):
        owner.call("create_knowledge_source", source_id=source_id, text="Be silent.")
    owner.call("delete_knowledge_source", **ID)

    left = sayso.execute(f"""
        from agents.knowledge import editions, models
        from sayso.reviews.models import Subject
        ours, long_ago = {{"account_id": {owner.account_id!r}}}, "2020-01-01T00:00Z"
        Subject.objects.filter(slug="handbook", **ours).update(deleted_at=long_ago)
        models.Edition.objects.filter(**ours).update(staged_at=long_ago)
        editions.remove_unused()
        result = [edition.name for edition in models.Edition.objects.filter(**ours)]
    """)

    assert left == ["source:kept"]
    assert [found["source_id"] for found in search(owner, "silent")] == ["kept"]
