title: Weekly report
summary: Sales, orders and new clients for the week, beside the week before.
icon: activity
does:
  - Adds up the last seven days of orders, and the seven before them.
  - Names your best client, what is still unpaid, and how your pipeline stands.
  - Puts the table in your inbox. It changes nothing, and costs nothing.
sales: [clients, orders, pipeline]
schedule: {day: Every Monday, time: "08:00"}
routine:
  limits: {max_cost: 0.01, timeout: 10m}
  steps:
    - id: period
      script: |
        from datetime import datetime, timedelta
        end = datetime.fromisoformat(run["due_at"])
        {"two_weeks_ago": end - timedelta(days=14), "month_ago": end - timedelta(days=30)}
    - id: read
      parallel:
        - id: orders
          tool: sales.list_orders
          with: {placed_since: "{steps.period.month_ago}", limit: 1000}
          pages: {max_items: 10000}
        - id: new_clients
          tool: sales.list_clients
          with: {added_since: "{steps.period.two_weeks_ago}", limit: 1000}
          pages: {max_items: 10000}
        - id: stages
          tool: sales.list_stages
          pages: {max_items: 100}
    - id: add_up
      script: |
        from datetime import datetime, timedelta

        end = datetime.fromisoformat(run["due_at"])
        VOID = ("cancelled", "refunded")

        def by_week(records, field):
            weeks = [[], []]
            for record in records:
                days = (end - datetime.fromisoformat(record[field])).total_seconds() / 86400
                if 0 <= days < 14:
                    weeks[0 if days < 7 else 1].append(record)
            return weeks

        def total(orders, currency):
            return sum([each["total"] or 0 for each in orders if each["currency"] == currency])

        def money(amount, currency):
            return f"{amount:,.2f} {currency}".strip()

        def currencies(orders):
            return sorted({each["currency"] for each in orders if each["total"]})

        def worth(orders):
            return " + ".join([money(total(orders, c), c) for c in currencies(orders)]) or "0"

        def row(measure, now, before="", change=""):
            return {"Measure": measure, "This week": now, "Week before": before, "Change": change}

        def compared(measure, numbers, currency=None):
            now, before = numbers
            shown = [str(n) if currency is None else money(n, currency) for n in numbers]
            change = f"{round(100 * (now - before) / before):+d}%" if before > 0 else ""
            return row(measure, shown[0], shown[1], change)

        def best(orders):
            # Amounts in different currencies do not compare, so the commonest one decides.
            used = [each["currency"] for each in orders]
            main = max(sorted(set(used)), key=lambda currency: used.count(currency), default="")
            spent, names = {}, {}
            for each in orders:
                if each["currency"] == main:
                    spent[each["client_id"]] = spent.get(each["client_id"], 0) + (each["total"] or 0)
                    names[each["client_id"]] = each["client_name"]
            return names[max(spent, key=lambda id: spent[id])] if spent else ""

        placed = by_week(steps["orders"], "placed_at")
        sold = [[each for each in week if each["status"] not in VOID] for week in placed]
        unpaid = [each for each in steps["orders"] if each["status"] == "placed"]
        rows = [
            compared("Sales", [total(week, currency) for week in sold], currency)
            for currency in currencies(sold[0] + sold[1])
        ]
        rows += [
            compared("Orders", [len(week) for week in sold]),
            compared("Clients who ordered", [len({o["client_id"] for o in week}) for week in sold]),
            compared("New clients", [len(w) for w in by_week(steps["new_clients"], "created_at")]),
            compared("Cancelled or refunded", [len(placed[n]) - len(sold[n]) for n in (0, 1)]),
            row("Best client", best(sold[0]), best(sold[1])),
            row("Unpaid, from the last 30 days", worth(unpaid)),
        ]
        rows += [row(f"Pipeline: {s['name']}", str(s["client_count"])) for s in steps["stages"]]
        note = ""
        if any([each["fields"].get("sample") is True for each in steps["orders"]]):
            rows.append(row("Note", "Includes sample data"))
            note = ", with sample data"
        {"sales": worth(sold[0]) + note, "rows": rows}
    - id: tell
      notify: {title: "Weekly report: sales of {previous.sales}", body: "{previous.rows}"}
    - id: report
      value: "{steps.add_up.rows}"
