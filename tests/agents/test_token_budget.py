"""Each till stands for one worker, and they share only the database."""

import asyncio
from uuid import uuid4

import pytest
from django.db import transaction

from sayso.accounts.models import Account
from sayso.spend.models import Budget
from sayso.spend.till import Charge, Payer, Till, charge_orphans
from sayso.spend.tokens import OutOfTokens, TokenClaim


@pytest.fixture
def account(db):
    account = Account.objects.create(name="Shop")
    Budget.objects.get_or_create(account=account)
    return account


@transaction.atomic
def commit(till):
    for granted in till.book():
        granted.set_result(None)


def ask(account, run_id=None):
    till, payer = Till(), Payer(account.id.hex, (run_id or uuid4()).hex, "", "frugal", "m", False)

    async def reserve():
        return till.reserve(payer, 0, TokenClaim(most=600, daily=1000))

    reservation = asyncio.run(reserve())
    commit(till)
    return till, reservation


def test_workers_wait_for_each_others_calls_and_stop_at_the_budget(account):
    workers = [ask(account) for _ in range(3)]
    assert [reservation.granted.done() for _, reservation in workers] == [True, True, False]

    for till, reservation in workers:
        till.settle(reservation, Charge(input_tokens=400, output_tokens=100))
        commit(till)

    assert isinstance(workers[2][1].granted.exception(), OutOfTokens)


def test_the_calls_of_a_lost_worker_hold_nothing_back(account):
    lost = [uuid4(), uuid4()]
    for run_id in lost:
        ask(account, run_id)

    with transaction.atomic():
        charge_orphans(lost)

    assert ask(account)[1].granted.done()
