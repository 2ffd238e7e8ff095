"""A year of use, added to a planted account. Nothing in it is due, so a worker leaves it alone.

What the pages are pointed at (one routine, schedule, trigger, agent and channel) gets a large share
of each kind of row. Some values of each filter are common, and some never occur.
"""

import json
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, Sum

from agents.conversations.models import Conversation, Message
from agents.guidance.models import Miss, Submission, Version
from agents.memory.models import AgentFile
from design_sessions.models import DesignSession
from routines.models import Claim, Firing, Schedule, Trigger, TriggerEvent
from sales.messaging.models import FollowUp, Outgoing, Thread
from sales.models import Change, Client, Feed, Note, Order, OrderText, SearchText, Stage, Tagging
from sayso.accounts.models import AuditEvent
from sayso.inbox.models import InboxEntry
from sayso.reviews.models import Review, Stamp, Subject
from sayso.runs.models import Question, Run
from sayso.spend import running
from sayso.spend.models import Budget, DayTotal, LedgerLine
from tests.support.large_account.bulk import (
    Bulk,
    Sql,
    among,
    as_json,
    day_of,
    replaced,
    spread,
    text,
    when,
)

N = Sql("n")


def grow(ids, routines, rows):
    """Add this many routines, and `rows` runs and clients, with all else in proportion."""
    growth = _Growth(ids, routines, rows)
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET LOCAL session_replication_role = replica")
        growth.configuration()
        growth.runs()
        growth.automation()
        growth.clients()
        growth.conversations()
        Stamp.renew(growth.account)


def total_days(account):
    lines = LedgerLine.objects.filter(account=account).values("account_id", "day")
    sums = lines.annotate(**{f"all_{name}": Sum(name) for name in DayTotal.SUMS})
    DayTotal.objects.filter(account=account).delete()
    DayTotal.objects.bulk_create(
        DayTotal(**{name.removeprefix("all_"): value for name, value in day.items()})
        for day in sums
    )
    running.sum_again(account, "")
    while Budget.objects.filter(account=account, summed_until__lt=F("day")).exists():
        running.sum_a_day()


class _Growth(Bulk):
    def __init__(self, ids, routines, rows):
        super().__init__()
        self.ids, self.routines, self.rows = ids, routines, rows
        self.agents = routines // 2
        self.account = UUID(ids["account_id"])
        self.routine = self.first(Subject, slug=ids["routine_id"])
        self.agent = self.first(Subject, slug=ids["agent_id"])

    def first(self, model, **where):
        return model.objects.filter(account=self.account, **where).earliest("created_at")

    def fill(self, original, count, series=None, /, **columns):
        """As `add`, with ids from the series and times over the year."""
        if series:
            columns["id"] = self.id(series)
        self.add(original, count, created_at=spread(count), **columns)

    def subjects(self, kind, original, count, **words):
        """Each has three revisions. Every other one's last is a draft."""
        subject = self.first(Subject, slug=original)
        draft, live = self.id(f"{kind}3", "n * 3 + 2"), self.id(f"{kind}3", "n * 3 + 1 + n % 2")
        self.fill(subject, count, kind, slug=self.name(kind), draft_id=draft, live_id=live)
        words[original] = self.name(kind, "n / 3")
        self.fill(
            subject.draft,
            count * 3,
            f"{kind}3",
            subject_id=self.id(kind, "n / 3"),
            number=Sql("n % 3 + 1"),
            text=replaced("text", **words),
            uses=as_json(replaced("uses", **words)),
        )

    def agent_of(self, routine):
        """A third of the routines share one agent."""
        own = self.name("agent", f"{routine} % {self.agents}")
        return when(f"{routine} % 3 = 0", self.agent.slug, own)

    def configuration(self):
        count = self.routines
        self.subjects("agent", "copied", self.agents)
        self.subjects("routine", "original", count, copied=self.agent_of("n / 3"))
        words = {"original": self.name("routine", "n / 3")}
        words["copied"] = self.agent_of("n / 3")
        self.fill(
            self.first(Review, subject__slug="original"),
            count * 3,
            "review",
            subject_id=self.id("routine", "n / 3"),
            status=when("n % 6 = 2", "pending", "approved"),
            basis=as_json(replaced("basis", **words)),
            report=replaced("report", **words),
        )
        last = self.routine.revisions.latest("number").number
        self.fill(self.routine.draft, count, "history", number=Sql(f"n + {last + 1}"))
        self.fill(self.first(DesignSession), count, "design", name=self.name("design"))
        self.fill(
            AuditEvent(account_id=self.account),
            self.rows * 2,
            actor=among(["owner@example.com", 'the key "Shop"', 'the key "Reports"']),
            action=among(["upsert_client", "get_client", "start_routine_run", "list_orders"]),
            targets=as_json(text('{"client_id": "', self.id("client", "n / 2"), '"}')),
        )

    def runs(self):
        rows, which = self.rows, f"n % {self.routines}"
        run = self.first(Run, slug="original")
        pins = self.first(Run, subject=self.routine).pins
        slug = when("n % 3 = 0", self.routine.slug, self.name("routine", which))
        self.fill(
            run,
            rows,
            "run",
            subject_id=when("n % 3 = 0", self.routine.id, self.id("routine", which)),
            slug=slug,
            revision_id=when(
                "n % 3 = 0", self.routine.live_id, self.id("routine3", f"{which} * 3")
            ),
            status=among(["failed", "partial", *["succeeded"] * 3], "n / 3"),
            mode=when("n % 7 = 0", "preview", "live"),
            pins=when("n % 3 = 0", as_json(text(json.dumps(pins))), Sql("pins")),
            started_at=spread(rows),
            ended_at=spread(rows),
        )
        turn = self.first(Run, program="turn")
        self.fill(turn, rows // 2, "turn")
        entry = run.entries.latest("number")
        self.add(entry, rows * 4, run_id=self.id("run", "n / 4"), number=Sql("n % 4"))
        self.add(
            LedgerLine.objects.get(run_id=run.id),
            rows,
            run_id=self.id("run"),
            day=day_of(spread(rows)),
            routine=slug,
            agent=self.agent_of("n"),
        )
        total_days(self.account)
        asked = self.first(Question)
        self.fill(asked, rows // 10, "question", run_id=self.id("run"), state="answered")
        self.fill(
            self.first(InboxEntry, kind="notice"),
            rows // 2,
            "inbox",
            kind=among(["notice", "run"], "n / 4"),
            about=self.name("notice"),
            resolved_at=when("n % 4 > 0", spread(rows // 2)),
            announced=True,
        )

    def automation(self):
        count, half = self.routines, self.rows // 2
        schedule, trigger = self.first(Schedule), self.first(Trigger)
        routine = self.id("routine")
        self.fill(schedule, count, "schedule", routine_id=routine, live=schedule.draft)
        self.fill(trigger, count, "trigger", routine_id=routine, digest=self.name("digest"))
        run = self.id("run", "n * 2")
        fired = Firing.objects.filter(schedule=schedule).count()
        self.fill(
            Firing(outcome="started"),
            half,
            schedule_id=when("n % 2 = 0", schedule.id, self.id("schedule", f"n / 2 % {count}")),
            due_at=spread(half, f"n + {fired} / 1e3"),
            run_id=run,
        )
        self.fill(
            TriggerEvent(payload={"order": 1}),
            half,
            trigger_id=when("n % 2 = 0", trigger.id, self.id("trigger", f"n / 2 % {count}")),
            key=self.name("event"),
            outcome=among(["started", "started", "filtered"]),
            run_id=run,
        )
        claim = Claim.objects.filter(routine__account=self.account).earliest("id")
        keys = {"digest": self.name("item"), "key": text("order ", N)}
        self.add(claim, half, **keys, claimed_at=spread(half))

    def client_of(self, count):
        """One client has a hundred of the rows, and the others one each."""
        return when(
            f"n % {max(count // 100, 1)} = 0", UUID(self.ids["client_id"]), self.id("client")
        )

    def clients(self):
        rows, account = self.rows, {"account_id": self.account}
        stages = list(Stage.objects.filter(**account).order_by("position"))[:3]
        name = text(among(["Baker", "Florist", "Grocer", "Tailor", "Potter"]), " ", N)
        email = text("client", N, f".{self.mark}@example.com")
        phone, tag = text("447700", Sql("100000 + n")), text("group", Sql("n % 3"))
        self.fill(
            Client(**account, fields={"city": "Leeds"}),
            rows,
            "client",
            name=name,
            email=email,
            email_key=email,
            phone=phone,
            phone_key=phone,
            tags=text('["', tag, '"]'),
            # So that a tag and a stage are each common, and some pairs of them never meet.
            stage_id=among([stage.id for stage in stages]),
            last_activity_at=spread(rows),
            quiet_since=spread(rows),
        )
        counted = Stage.objects.filter(id__in=[stage.id for stage in stages])
        counted.update(client_count=F("client_count") + rows // len(stages))
        client = {"client_id": self.id("client")}
        found_by = Sql(f"lower({text(' ', name, ' ', email, ' ', phone, ' ', tag)})")
        self.add(SearchText(), rows, **client, text=found_by)
        self.add(Tagging(**account), rows, **client, key=tag)
        client = {"client_id": self.client_of(rows)}
        status = among(["placed", "paid", "fulfilled"])
        order = {"status": status, "placed_at": spread(rows), "external_id": self.name("shop")}
        self.fill(self.first(Order), rows, "order", **client, **order, title="Flour")
        self.add(
            OrderText(), rows, order_id=self.id("order"), text=text("flour ", self.name("shop"))
        )
        self.fill(self.first(Note), rows // 2, "note", client_id=self.client_of(rows // 2))
        feed = Feed.objects.get(**account)
        number = Sql(f"n + {feed.last_number + 1}")
        self.fill(self.first(Change, event="order_placed"), rows, **client, number=number)
        Feed.objects.filter(**account).update(last_number=F("last_number") + rows)

    def conversations(self):
        half, tenth = self.rows // 2, self.rows // 10
        chat = Conversation.objects.get(id=self.ids["conversation_id"])
        client = {"client_id": self.client_of(half)}
        self.fill(
            chat,
            half,
            "chat",
            **client,
            last_message_at=spread(half),
            last_number=8,
            taken_by=among([Conversation.NOBODY_YET, "operator@example.com", "", ""]),
            handed_over=Sql("n % 4 < 2"),
            run_id=None,
        )
        test = Conversation.objects.get(id=self.ids["chat_id"])
        self.fill(test, self.routines, "test", last_message_at=spread(self.routines))
        self.fill(
            Message(),
            half * 8,
            conversation_id=self.id("chat", "n / 8"),
            number=Sql("n % 8 + 1"),
            role=among(["customer", "agent"]),
            text=text("Do you deliver order ", N, " on Saturdays?"),
        )
        in_chat = {"conversation_id": self.id("chat")}
        self.fill(self.first(Thread), half, "thread", **client, **in_chat, address=self.name("at"))
        in_thread = {**client, "thread_id": self.id("thread", f"n % {half}")}
        status = among(["sent", "sent", "draft"])
        outgoing = {"status": status, "due_at": None, "is_outreach": Sql("n % 3 = 2")}
        self.fill(self.first(Outgoing), self.rows, "outgoing", **in_thread, **outgoing)
        rule = self.first(Subject, kind="rule")
        follow_up = FollowUp(account_id=self.account, rule=rule, due_at=4e9)
        self.fill(follow_up, tenth, "follow-up", **in_thread)
        version = Version.objects.filter(artifact__agent=self.agent).earliest("id")
        submission = Submission(account_id=self.account, version=version, answers={"size": "L"})
        self.fill(submission, tenth, "submission", **in_chat)
        missed = f"SELECT id FROM {Message._meta.db_table} WHERE number = 1 AND conversation_id ="
        self.add(Miss(agent=self.agent), tenth, message_id=Sql(f"({missed} {self.id('chat')})"))
        memory = AgentFile(account_id=self.account, agent=self.agent, characters=4, version=1)
        note = {"client_id": self.name("client"), "updated_at": spread(tenth), "text": "Rye."}
        self.fill(memory, tenth, "file", path="notes.md", **note)
