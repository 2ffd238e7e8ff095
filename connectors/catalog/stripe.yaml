title: Stripe
summary: Customers, invoices, subscriptions, payments, refunds and disputes, and their events.
kind: http
signature: stripe
settings:
  url: https://api.stripe.com
  auth: {type: bearer, label: Restricted API key}
  headers: {Stripe-Version: 2026-12-16.endive}
  check: /v1/balance
  lists: brackets
  idempotency_header: Idempotency-Key
  requests:
    get_balance:
      description: Read the available and pending balance in each currency.
      path: /v1/balance
    list_customers:
      description: List customers, newest first.
      path: /v1/customers
      query:
        email: {type: string, description: "Exact, including letter case."}
        created: &range
          type: object
          description: Bounds in Unix time.
          properties: {gte: {type: integer}, lt: {type: integer}}
        limit: &limit {type: integer, minimum: 1, maximum: 100, description: "By default, 10."}
      paging: &list {items: data, cursor: data.-1.id, argument: starting_after, more: has_more}
    search_customers:
      description: Search customers by name, email or metadata. A new one can take a while to appear.
      path: /v1/customers/search
      query:
        query: {type: string, description: 'Such as: name~"bakery"'}
        limit: *limit
      required: [query]
      paging: {items: data, cursor: next_page, argument: page, more: has_more}
    get_customer:
      description: Read one customer.
      path: /v1/customers/{customer}
    create_customer:
      description: Add a customer. Stripe does not check for one with the same email.
      method: POST
      path: /v1/customers
      encoding: form
      body: &customer
        email: &text {type: string}
        name: *text
        phone: *text
        description: *text
        metadata: &metadata {type: object, additionalProperties: {type: string}}
    update_customer:
      description: Change the fields of a customer that are given.
      method: POST
      path: /v1/customers/{customer}
      encoding: form
      body: *customer
    list_invoices:
      description: List invoices. Unpaid ones are `open`; give `due_date` to find the overdue.
      path: /v1/invoices
      query:
        customer: &customer_id {type: string, description: A customer's id.}
        status: {enum: [draft, open, paid, uncollectible, void]}
        due_date: *range
        created: *range
        limit: *limit
      paging: *list
    get_invoice:
      description: Read one invoice, with `amount_due`, `due_date` and `hosted_invoice_url`.
      path: /v1/invoices/{invoice}
    create_invoice:
      description: Start a draft invoice. Fill it with add_invoice_item.
      method: POST
      path: /v1/invoices
      encoding: form
      body:
        customer: *customer_id
        collection_method: {enum: [send_invoice, charge_automatically]}
        days_until_due: {type: integer, description: Needed with send_invoice.}
        currency: &currency {type: string, description: "In lower case, such as usd."}
        description: *text
        metadata: *metadata
      required: [customer, collection_method]
    add_invoice_item:
      description: Add a line to a draft invoice.
      method: POST
      path: /v1/invoiceitems
      encoding: form
      body:
        customer: *customer_id
        invoice: *text
        amount: &amount {type: integer, description: "In the smallest unit, such as cents."}
        currency: *currency
        description: *text
      required: [customer, invoice, amount]
    send_invoice:
      description: Have Stripe email an invoice to its customer, or send it again as a reminder.
      method: POST
      path: /v1/invoices/{invoice}/send
      effect: message
    list_subscriptions:
      description: List subscriptions; by default, those that are not canceled.
      path: /v1/subscriptions
      query:
        customer: *customer_id
        status: {enum: [active, past_due, unpaid, trialing, paused, incomplete, canceled, all]}
        limit: *limit
      paging: *list
    cancel_subscription:
      description: End a subscription now. This cannot be undone.
      method: DELETE
      path: /v1/subscriptions/{subscription}
    list_payments:
      description: List payment intents, newest first, each with `amount` and `status`.
      path: /v1/payment_intents
      query: {customer: *customer_id, created: *range, limit: *limit}
      paging: *list
    create_refund:
      description: Refund a payment; without `amount`, all of it. This moves money and is final.
      method: POST
      path: /v1/refunds
      encoding: form
      body:
        payment_intent: *text
        amount: *amount
        reason: {enum: [duplicate, fraudulent, requested_by_customer]}
        metadata: *metadata
      required: [payment_intent]
    list_disputes:
      description: List disputed payments (chargebacks).
      path: /v1/disputes
      query: {payment_intent: *text, created: *range, limit: *limit}
      paging: *list
  webhooks:
    signature: stripe
    events:
      checkout.session.completed: A customer finished Checkout. `data.object` is the session.
      payment_intent.succeeded: A payment succeeded. `data.object` is the payment intent.
      invoice.paid: An invoice was paid. `data.object` is the invoice.
      invoice.payment_failed: An attempt to pay an invoice failed. `data.object` is the invoice.
      customer.created: A customer was added. `data.object` is the customer.
      customer.subscription.deleted: A subscription ended. `data.object` is the subscription.
      charge.refunded: A charge was refunded, wholly or in part. `data.object` is the charge.
      charge.dispute.created: A customer disputed a charge. `data.object` is the dispute.
    subscribe:
      path: /v1/webhook_endpoints
      encoding: form
      body:
        url: "{url}"
        enabled_events: ["{event}"]
        api_version: 2026-12-16.endive
        description: Sayso
      signing_field: secret
guide: |
  1. In the Stripe Dashboard, open API keys and create a restricted key. Newer accounts call it a
     secret key, and choose its permissions likewise. Begin in a sandbox.
  2. Let it read Balance, which is how Sayso tries the key, and read or write only what your
     routines use. For triggers, let it write Webhook Endpoints.
  3. Enter the key in Sayso's dashboard, and confirm the connector.

  Enabling a trigger adds a webhook endpoint and keeps its signing secret; disabling it removes the
  endpoint. In live mode, `SAYSO_PUBLIC_URL` must be a public HTTPS address.
errors:
  401 Invalid API Key: The key was rolled or deleted. Enter a current one.
  403 Forbidden: The restricted key lacks a permission, which the answer names.
  404 No such customer: The id belongs to the other mode. A sandbox and live mode share nothing.
  400 idempotency_error: The key of an earlier call came with other arguments. Start a new run.
  429 Too Many Requests: Lower the `concurrency` of the `foreach`.
questions:
  Can a crash refund someone twice?: >-
    Each POST carries an idempotency key, and Stripe answers a repeat with the first result. It may
    forget a key after 24 hours, so Sayso asks you before it repeats an older call.
  In what unit are amounts?: The currency's smallest. 1050 is $10.50, and also ¥1,050.
  Do events arrive in order?: No. Read the object again if its latest state matters.
