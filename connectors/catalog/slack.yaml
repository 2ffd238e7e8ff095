title: Slack
summary: Post and read messages in channels and threads, find people, and answer mentions.
kind: http
signature: slack
settings:
  url: https://slack.com/api
  auth: {type: bearer, label: Bot User OAuth Token}
  check: /auth.test
  refusal:
    unless: ok
    reason: error
    lapsed: [invalid_auth, not_authed, token_revoked, token_expired, account_inactive]
    transient: [ratelimited, rate_limited, service_unavailable, internal_error, fatal_error]
    maybe_done: [internal_error, fatal_error]
  requests:
    post_message:
      description: Send a message to a channel, a person or a thread. Gives its `channel` and `ts`.
      method: POST
      path: /chat.postMessage
      body:
        channel: {type: string, description: The id of a channel or of a person.}
        text: &mrkdwn
          type: string
          maxLength: 40000 # Slack would cut off the rest, and call that a success.
          description: "Slack's own markup: *bold*, <URL|label>, <@USER>."
        thread_ts: {type: string, description: The ts of the message to reply under.}
        blocks: &blocks {type: array, items: {type: object}, description: Block Kit layout.}
        unfurl_links: {type: boolean}
      required: [channel, text]
      effect: message
    update_message:
      description: Change a message that the app sent.
      method: POST
      path: /chat.update
      body:
        channel: &channel {type: string, description: "A channel's id, such as C0123456789."}
        ts: &ts {type: string, description: "A message's ts, as text."}
        text: *mrkdwn
        blocks: *blocks
      required: [channel, ts, text]
      effect: message
    delete_message:
      description: Delete a message that the app sent.
      method: POST
      path: /chat.delete
      body: {channel: *channel, ts: *ts}
      required: [channel, ts]
      encoding: form
      effect: delete
    add_reaction:
      description: React to a message with an emoji.
      method: POST
      path: /reactions.add
      body:
        channel: *channel
        timestamp: *ts
        name: {type: string, description: "The emoji's name without colons, such as eyes."}
      required: [channel, timestamp, name]
      encoding: form
    list_channels:
      description: List channels, each with `id`, `name` and `is_member`.
      path: /conversations.list
      query:
        types: {type: string, description: "With commas: public_channel, private_channel, im, mpim."}
        exclude_archived: {type: boolean}
        limit: &limit {type: integer, minimum: 1, maximum: 999}
      paging: {items: channels, cursor: response_metadata.next_cursor, argument: cursor}
    list_messages:
      description: Read a channel's history, newest first, without the replies in threads.
      path: /conversations.history
      query:
        channel: *channel
        oldest: &time {type: [string, number], description: Unix time.}
        latest: *time
        limit: *limit
      required: [channel]
      paging: &messages {items: messages, cursor: response_metadata.next_cursor, argument: cursor}
    list_replies:
      description: Read a thread, beginning with its first message.
      path: /conversations.replies
      query: {channel: *channel, ts: *ts, limit: *limit}
      required: [channel, ts]
      paging: *messages
    list_users:
      description: List the people and bots of the workspace.
      path: /users.list
      query: {limit: *limit}
      paging: {items: members, cursor: response_metadata.next_cursor, argument: cursor}
    get_user:
      description: Read a person's name, time zone and profile, in `user`.
      path: /users.info
      query: {user: {type: string, description: A person's id.}}
      required: [user]
    find_user_by_email:
      description: Find the person with an email address, in `user`.
      path: /users.lookupByEmail
      query: {email: {type: string}}
      required: [email]
  webhooks:
    signature: slack
    events:
      app_mention: Someone mentioned the app. `event` has `text`, `user`, `channel` and `ts`.
      message: A message was posted where the app is a member. `event` is the message.
      reaction_added: Someone reacted. `event` has `reaction`, `user` and `item`.
      team_join: Someone joined the workspace. `event` has `user`.
guide: |
  1. Create an app at <https://api.slack.com/apps>.
  2. Under OAuth & Permissions, add the bot scopes for the tools you want: `chat:write`,
     `reactions:write`, `channels:read`, `channels:history`, `users:read` and `users:read.email`.
     Private channels also need `groups:read` and `groups:history`.
  3. Install the app in the workspace, and enter its Bot User OAuth Token on the connector's page.
  4. In each channel that it should use, type `/invite` and the app's name.

  For a trigger, first enter the app's Signing Secret (under Basic Information) on the trigger's
  page. Then paste the trigger's URL under Event Subscriptions, and choose the bot events.
  `app_mention` needs the scope `app_mentions:read`, and `reaction_added` needs `reactions:read`.
  For `message`, choose `message.channels`, or `message.im` for direct messages.
errors:
  not_in_channel: Invite the app to the channel.
  channel_not_found: Use the channel's id from `list_channels`. A private one needs an invitation.
  missing_scope: Add the scope that the answer names under `needed`, and install the app again.
  invalid_auth or token_revoked: The app was removed. Install it again and enter the new token.
  429 Too Many Requests: A channel takes about one message a second. Use `concurrency` 1.
questions:
  How do I keep a routine from answering its own messages?: >-
    Give the trigger the filter `!has(event.event.bot_id)`.
  How do I send a direct message?: Give `post_message` the person's id as `channel`.
  Can one app feed several triggers?: >-
    A Slack app has one URL for events, so each trigger needs an app of its own.
