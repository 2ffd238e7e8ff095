from tests.support.pages import read, send, words


def test_the_ledger_and_home_show_what_a_run_cost(owner):
    run = owner.run([{"agent": "assistant", "task": "Hello[[usage:2000:1000]]"}])

    names = {"routine": "example", "model": "scripted/mock", "run_id": run["run_id"][:8]}
    for by, name in names.items():
        assert f"{name} 1 2,000 1,000 $0.003" in read(owner, f"/spend/?by={by}")
    home = read(owner, "/")
    assert "$0.003 of $25.00 today" in home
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
