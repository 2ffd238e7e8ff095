import re

from sayso.runs.views.advice import REMEDIES
from tests.support.installation import ROOT
from tests.support.pages import read, send
from tests.support.steps import say
from tests.support.tool_server import ToolServer


def links_in(member, run):
    html = member.http.get(f"/runs/{run['run_id']}/").text
    failure = html.partition('id="failure"')[2].partition("</section>")[0]
    return re.findall(r'(?:href|action)="(/(?!static)[^"]*)"', failure)


def test_every_code_of_failure_has_a_remedy():
    raised = re.compile(r'(?:Failure|Fault|Outcome|NotForTheModel|_gave_up)\(\s*"([a-z_]+)",')
    folders = ("platform", "agents", "connectors", "routines", "sales")
    sources = (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    codes = {code for path in sources for code in raised.findall(path.read_text())}

    assert len(codes) > 50
    assert codes - REMEDIES.keys() == set()


def test_a_failed_tool_links_to_its_connector_for_those_who_may_open_it(sayso, owner):
    with ToolServer() as shop:
        shop.connect(owner)
        shop.next("say", "error")
        run = owner.run([{"tool": "shop.say", "with": {"text": "x"}}])
    operator = sayso.new_member(owner, "operator")

    assert links_in(owner, run) == ["/connectors/shop/"]
    assert links_in(operator, run) == [f"/inbox/{owner.inbox('run')[0]['id']}/pass/"]
    assert "Only an owner can retry" in read(operator, f"/runs/{run['run_id']}/")


def test_each_spending_limit_leads_to_where_it_is_set(owner):
    own = owner.run(
        "name: thrifty\nlimits: {max_cost: 0.000001}\nsteps: [{agent: assistant, task: Hi}]"
    )
    owner.call("set_spend_limits", daily=0.000001)
    account = owner.run([say("Hi")])

    assert "/routines/thrifty/edit/" in links_in(owner, own)
    assert links_in(owner, account) == ["/spend/#limits"]


def test_a_fault_in_the_routine_is_handed_to_the_builder(owner):
    run = owner.run([{"id": "total", "script": "int(input)"}], "private")
    html = owner.http.get(f"/runs/{run['run_id']}/").text
    message = re.search(r'name="message" value="([^"]+)"', html)[1]

    chat = send(owner, links_in(owner, run)[0], message=message)

    assert f"The run {run['run_id']} of the routine" in chat.text.partition("<textarea")[2]
    assert "private" not in message
