title: Chase unpaid orders
summary: Drafts a polite reminder for each order that has waited too long for payment.
icon: clock
does:
  - Finds orders of the last 90 days that are still only placed, and neither paid nor fulfilled.
  - Drafts one reminder for each, and never a second one for the same order.
  - Leaves them in the outbox. Nothing is sent until a person approves it.
sales: [orders, outreach]
channel: A channel that reaches your clients, to send the drafts that you approve
asks: [days, signature]
schedule: {day: Every weekday, time: "10:00"}
routine:
  inputs:
    days: {title: Remind after how many days?, type: integer, minimum: 1, maximum: 80, default: 14}
    signature: {title: Sign the reminders as, type: string, minLength: 1, maxLength: 200, default: $business}
  limits: {max_cost: 0.01, timeout: 10m}
  steps:
    - id: earliest
      script: |
        from datetime import datetime, timedelta
        datetime.fromisoformat(run["due_at"]) - timedelta(days=90)
    - id: unpaid
      tool: sales.list_orders
      with: {status: placed, placed_since: "{steps.earliest}", limit: 1000}
      pages: {max_items: 2000}
    - id: overdue
      script: |
        from datetime import datetime

        now, late = datetime.fromisoformat(run["due_at"]), []
        for order in previous:
            days = (now - datetime.fromisoformat(order["placed_at"])).days
            if days >= input["days"] and (order["total"] or 0) > 0:
                late.append({
                    "id": order["id"],
                    "client_id": order["client_id"],
                    "client": order["client_name"],
                    "what": order["title"] or order["external_id"] or "your order",
                    "amount": f"{order['total']:,.2f} {order['currency']}".strip(),
                    "days": days,
                })
        late
    - id: reminders
      foreach:
        items: "{previous}"
        as: order
        key: "{order.id}"
        once: forever
        max_items: 2000
        steps:
          - id: draft
            tool: sales.draft_message
            with:
              client_id: "{order.client_id}"
              subject: A reminder of your order
              text: |
                Hello,

                We have not yet seen your payment of {order.amount} for {order.what}. If it is on its way, thank you, and please ignore this. If something is wrong, just reply.

                {input.signature}
          - id: row
            value:
              Client: "{order.client}"
              Order: "{order.what}"
              Amount: "{order.amount}"
              Days: "{order.days}"
              Reminder: "{steps.draft.detail}"
    - id: any_found
      condition:
        if: size(previous) > 0
        steps:
          - id: tell
            notify: {title: Unpaid orders, body: "{previous}"}
