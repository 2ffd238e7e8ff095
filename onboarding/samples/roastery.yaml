# The books of a coffee roastery that does not exist. `days` is how long ago, and a conversation
# alternates between the customer, who starts, and the business.
stages: [Lead, Trial, Customer]
clients:
  - name: Example Corner Café
    email: cafe-orders@example.com
    stage: Customer
    days: 410
    tags: [café]
    fields: {usual_order: House espresso, delivery_day: Tuesday}
    orders:
      - {days: 1.2, title: "House espresso, 12 kg", total: 288, status: paid}
      - {days: 8.2, title: "House espresso, 12 kg", total: 288, status: fulfilled}
      - {days: 15.2, title: "House espresso, 10 kg", total: 240, status: fulfilled}
      - {days: 22.2, title: "House espresso, 10 kg", total: 240, status: fulfilled}
    conversations:
      - days: 1.3
        messages:
          - Could this week's delivery come before 8? We open early for the market.
          - Yes. You are now first on Tuesday's round, at about 7:15.
          - Perfect, thank you.
          - You are welcome. See you on Tuesday.
  - name: Grand Placeholder Hotel
    email: hotel-purchasing@example.com
    stage: Customer
    days: 620
    tags: [hotel, key account]
    fields: {usual_order: Breakfast filter, payment_terms: 14 days}
    notes: [Their contract is up for renewal in the spring. They have asked about a decaf.]
    orders:
      - {days: 2.4, title: "Breakfast filter, 40 kg", total: 840, status: paid}
      - {days: 17.4, title: "Breakfast filter, 40 kg", total: 840, status: placed}
      - {days: 31.4, title: "Breakfast filter, 35 kg", total: 735, status: fulfilled}
    conversations:
      - days: 3.1
        messages:
          - Please put our purchase order number on each invoice. Accounts cannot pay without it.
          - Of course. What is the number for this quarter?
          - It is PO-0000. Could you send the last invoice again with it?
  - name: Mock Turtle Tea Rooms
    email: tearooms-kitchen@example.com
    stage: Customer
    days: 300
    tags: [café]
    orders:
      - {days: 3.3, title: "Single origin, 4 kg", total: 132, status: fulfilled}
      - {days: 12.3, title: "Single origin, 4 kg", total: 132, status: fulfilled}
  - name: Lorem Ipsum Books
    email: bookshop-counter@example.com
    stage: Customer
    days: 190
    tags: [shop]
    orders:
      - {days: 4.1, title: "Retail bags, 36", total: 306, status: placed}
      - {days: 38.1, title: "Retail bags, 24", total: 204, status: fulfilled}
  - name: Imaginary Offices
    email: offices-facilities@example.com
    stage: Customer
    days: 240
    tags: [office]
    orders:
      - {days: 5.5, title: "Office blend, 15 kg", total: 315, status: paid}
      - {days: 10.5, title: Grinder service, total: 95, status: fulfilled}
      - {days: 34.5, title: "Office blend, 15 kg", total: 315, status: fulfilled}
  - name: Fictional Ferries
    email: ferries-catering@example.com
    stage: Customer
    days: 530
    tags: [catering, key account]
    orders:
      - {days: 9.6, title: "Breakfast filter, 30 kg", total: 630, status: fulfilled}
      - {days: 11.6, title: "Paper cups, 2,000", total: 160, status: refunded}
    conversations:
      - days: 10.8
        messages:
          - The cups that came today are the small size. We ordered the large.
          - Sorry about that. We will collect them tomorrow and refund them in full.
  - name: Make-Believe Bakery
    email: bakery-orders@example.com
    stage: Customer
    days: 350
    tags: [bakery]
    orders:
      - {days: 23.2, title: "House espresso, 8 kg", total: 192, status: placed}
      - {days: 44.2, title: "House espresso, 8 kg", total: 192, status: fulfilled}
  - name: Nowhere Station Kiosk
    email: kiosk-manager@example.com
    stage: Customer
    days: 480
    tags: [café]
    notes: [They ordered every two weeks until the station closed for repairs. It has reopened.]
    orders:
      - {days: 47.3, title: "House espresso, 14 kg", total: 336, status: fulfilled}
      - {days: 61.3, title: "House espresso, 14 kg", total: 336, status: fulfilled}
      - {days: 75.3, title: "House espresso, 12 kg", total: 288, status: fulfilled}
  - name: Hypothetical Bistro
    email: bistro-chef@example.com
    stage: Customer
    days: 270
    tags: [restaurant]
    notes: [Their last two deliveries were late. A call would do more than a mail.]
    orders:
      - {days: 68.4, title: "After-dinner blend, 6 kg", total: 174, status: fulfilled}
      - {days: 89.4, title: "After-dinner blend, 6 kg", total: 174, status: fulfilled}
    conversations:
      - days: 66.2
        messages:
          - This is the second late delivery in a row. We ran out on a Saturday night.
          - We are sorry. We have changed carrier, and your next delivery is free.
  - name: Specimen Garden Centre
    email: garden-cafe@example.com
    stage: Customer
    days: 390
    tags: [café]
    opted_out: true
    orders:
      - {days: 120.2, title: "Breakfast filter, 5 kg", total: 105, status: fulfilled}
  - name: Pretend Cinema
    email: cinema-bar@example.com
    stage: Trial
    days: 20
    tags: [catering]
    orders:
      - {days: 6.2, title: Tasting box, total: 45, status: fulfilled}
  - name: Dummy Run Cycle Café
    email: cycle-cafe@example.com
    stage: Trial
    days: 55
    tags: [café]
    orders:
      - {days: 41.1, title: Tasting box, total: 45, status: fulfilled}
  - name: Stand-In Coworking
    email: coworking-reception@example.com
    stage: Lead
    days: 2
    tags: [office]
    conversations:
      - days: 1.9
        messages:
          - We open next month with 120 desks. Do you supply machines as well as beans?
          - We do, on loan with a regular order. About how many cups a day do you expect?
          - Around 200. Could you send a quote this week?
  - name: Unreal Events
    email: events-bookings@example.com
    stage: Lead
    days: 5
    tags: [catering]
    conversations:
      - days: 4.9
        messages:
          - Do you have a price list for one-off events?
          - Yes. Beans start at $21 a kilo, and a barista with a cart is $380 a day.
