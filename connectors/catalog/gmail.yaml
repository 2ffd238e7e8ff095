title: Gmail
summary: Send, search and read email in Gmail or Google Workspace, and act on new mail.
kind: email
settings:
  smtp: {host: smtp.gmail.com, port: 465, security: tls}
  imap: {host: imap.gmail.com, port: 993, security: tls}
asks:
  address: The mailbox's email address
guide: |
  1. Turn on 2-Step Verification for the Google account.
  2. Make an app password at <https://myaccount.google.com/apppasswords>.
  3. Add the mailbox to Sayso by its `address`, and enter the app password. The account's ordinary
     password does not work.

  Each label is a folder. Reading never marks a mail as read, and Gmail keeps a copy of what Sayso
  sends under Sent.
errors:
  The user name and password are refused: >-
    Enter an app password. Changing the account's password revokes them all, so make another.
  Google offers no app passwords: >-
    2-Step Verification is off or uses only security keys, the account has Advanced Protection, or
    a Workspace administrator has turned them off.
  The mailbox has no such folder: >-
    Call `list_folders`. Gmail's own folders, such as `[Gmail]/All Mail`, are named in the account's
    language.
  SMTP 550, sending limit exceeded: >-
    Gmail sends about 500 mails a day, and Workspace about 2,000. Wait a day.
questions:
  How do I avoid answering machines?: Give the `new_mail` trigger the filter `!event.automatic`.
  How do I reply in the same thread?: >-
    Pass the mail's `message_id` as `in_reply_to`, and keep its subject after "Re: ".
  How do I act on only some mail?: >-
    Have a Gmail filter add a label, and give that as the trigger's `folder`.
