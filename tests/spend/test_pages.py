from tests.support.pages import read, send, words


def test_the_ledger_and_home_show_what_a_run_cost(owner):
    run = owner.run([{"agent": "assistant", "task": "Hello[[usage:2000:1000]]"}])

    names = {"routine": "example", "model": "scripted/mock", "agent": "Assistant"}
    for by, name in names.items():
        assert f"{name} 1 2,000 1,000 $0.003" in read(owner, f"/spend/?by={by}")
    assert f"/runs/{run['run_id']}/" in owner.http.get("/spend/?by=run_id").text
    assert "example,1,2000,1000,0.003,0.0" in owner.http.get("/spend/ledger.csv").text
    home = read(owner, "/")
    assert "Today $0.003 of $25.00" in home
    assert "1 succeeded" in home
    assert "See a routine run Done" in home


def test_limits_are_saved_together_or_not_at_all(owner):
    send(owner, "/spend/", daily=3, monthly=-1, key_daily=0)
    assert owner.call("get_spend")["daily"] == 25

    send(owner, "/spend/", daily=3, monthly=30, key_daily=0)
    spend = owner.call("get_spend")
    assert (spend["daily"], spend["monthly"], spend["key_daily"]) == (3, 30, 0)


def test_stopping_everything_shows_on_every_page_until_an_owner_resumes(sayso, owner):
    owner.run([{"wait": "1h"}])
    operator = sayso.new_member(owner, "operator")

    assert "1 run was cancelled" in words(send(owner, "/spend/stop/"))

    assert "Everything is stopped" in read(operator, "/runs/")
    assert send(operator, "/spend/resume/").status_code == 403
    assert "Everything is stopped" not in words(send(owner, "/spend/resume/"))


def test_a_period_that_makes_no_sense_is_explained(owner):
    assert "before the first day" in read(owner, "/spend/?since=2026-05-02&until=2026-05-01")
    assert "Enter a valid date" in read(owner, "/spend/?since=May&by=colour")
    assert "Nothing was spent" in read(owner, "/spend/?since=2900-01-01")
