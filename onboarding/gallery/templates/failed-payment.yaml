title: Failed-payment follow-up
summary: When a Stripe payment fails, offers you a polite reminder with the link to pay.
icon: wallet
does:
  - Hears from Stripe that an invoice could not be paid, and acts once for each invoice.
  - Shows you the reminder, word for word, and waits up to five days for your yes.
  - Checks that the invoice is still unpaid, and only then sends it from your mailbox.
links:
  stripe: {catalog_id: stripe, question: Which Stripe account?}
  mailbox: {kind: email, question: Which mailbox should send the reminder?}
asks: [signature]
trigger:
  source: $stripe
  event: invoice.payment_failed
  input: {invoice_id: "{event.data.object.id}"}
  rate_limit: 60/h
routine:
  inputs:
    signature: {title: Sign the reminder as, type: string, minLength: 1, maxLength: 200, default: $business}
    invoice_id: {type: string}
  limits: {max_cost: 0.01, timeout: 5m}
  steps:
    - id: failed_invoice
      foreach:
        items: ["{input.invoice_id}"]
        as: invoice_id
        key: "{invoice_id}"
        once: forever
        steps:
          - id: invoice
            tool: $stripe.get_invoice
            with: {invoice: "{invoice_id}"}
          - id: reminder
            script: |
              invoice = steps["invoice"]
              currency = invoice["currency"].upper()
              # Stripe counts in a currency's smallest unit.
              places = 2
              if currency in "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split():
                  places = 0
              if currency in "BHD JOD KWD OMR TND".split():
                  places = 3
              amount = f"{invoice['amount_remaining'] / 10**places:,.{places}f} {currency}"
              number = invoice.get("number") or invoice["id"]
              name, link = invoice.get("customer_name"), invoice.get("hosted_invoice_url")
              paragraphs = [
                  f"Hello {name}," if name else "Hello,",
                  f"Your payment of {amount} for invoice {number} did not go through. "
                  + "Often a card has simply expired.",
                  f"You can pay it here: {link}" if link else "Please reply, and we will sort it out.",
                  "If you have paid in the meantime, thank you, and please ignore this.",
                  input["signature"],
              ]
              {
                  "to": invoice.get("customer_email") or "",
                  "number": number,
                  "amount": amount,
                  "text": "\n\n".join(paragraphs),
              }
          - id: what_next
            router:
              selector: 'steps.invoice.status != "open" ? "settled" : steps.reminder.to == "" ? "no_address" : "remind"'
              routes:
                settled:
                  description: It has been paid or cancelled already.
                  steps:
                    - id: nothing_owed
                      value: null
                no_address:
                  description: Stripe has no email address for the customer.
                  steps:
                    - id: tell_no_address
                      notify:
                        title: A payment of {steps.reminder.amount} failed
                        body: Invoice {steps.reminder.number} has no email address, so no reminder can be sent.
                remind:
                  description: It is still unpaid.
                  steps:
                    - id: approval
                      ask:
                        question: |
                          A payment of {steps.reminder.amount} failed. Send this to {steps.reminder.to}?

                          {steps.reminder.text}
                        choices: [Send it, Do not send]
                        expires: 5d
                        default: Do not send
                    - id: is_approved
                      condition:
                        if: steps.approval == "Send it"
                        steps:
                          - id: invoice_now
                            tool: $stripe.get_invoice
                            with: {invoice: "{invoice_id}"}
                          - id: still_unpaid
                            condition:
                              if: previous.status == "open"
                              steps:
                                - id: send
                                  tool: $mailbox.send_email
                                  with:
                                    to: "{steps.reminder.to}"
                                    subject: Your payment for invoice {steps.reminder.number}
                                    text: "{steps.reminder.text}"
                              else:
                                - id: tell_settled
                                  notify:
                                    title: Invoice {steps.reminder.number} is no longer owed
                                    body: It was settled in the meantime, so the reminder was not sent.
          - id: row
            script: |
              {
                  "Invoice": steps["reminder"]["number"],
                  "Amount": steps["reminder"]["amount"],
                  "Reminder": "Sent" if steps["send"] else "Not sent",
              }
