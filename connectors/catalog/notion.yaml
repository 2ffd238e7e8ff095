title: Notion
summary: Search, read and write pages as Markdown, query databases, and comment.
kind: http
signature: notion
settings:
  url: https://api.notion.com/v1
  auth: {type: bearer, label: Internal connection API token}
  headers: {Notion-Version: "2025-09-03"}
  check: /users/me
  requests:
    search:
      description: Find pages and data sources by title, among those shared with the connection.
      method: POST
      path: /search
      body:
        query: {type: string}
        filter: {type: object, description: '{"property": "object", "value": "page" or "data_source"}'}
        page_size: &size {type: integer, minimum: 1, maximum: 100}
      effect: read
      paging: &list
        items: results
        cursor: next_cursor
        argument: start_cursor
        more: has_more
        cut_short: request_status.incomplete_reason
    get_page:
      description: Read a page's properties, such as the cells of a database row.
      path: /pages/{page_id}
    read_page:
      description: >-
        Read a page's content, in `markdown`. If `truncated` is true, read each of
        `unknown_block_ids` as a page too.
      path: /pages/{page_id}/markdown
    get_database:
      description: Read a database, whose `data_sources` has the ids that the other tools take.
      path: /databases/{database_id}
    get_data_source:
      description: Read the names and types of a database table's properties.
      path: /data_sources/{data_source_id}
    query_data_source:
      description: List the rows of a database table, each as a page. One query gives at most 10,000.
      method: POST
      path: /data_sources/{data_source_id}/query
      body:
        filter: {type: object, description: '{"property": "Status", "status": {"equals": "Done"}}'}
        sorts:
          type: array
          items: {type: object}
          description: '[{"property": "Due", "direction": "ascending"}]'
        page_size: *size
      effect: read
      paging: *list
    create_page:
      description: Add a page under another, or a row to a database table.
      method: POST
      path: /pages
      body:
        parent: {type: object, description: '{"page_id": ID} or {"data_source_id": ID}'}
        properties: &properties
          type: object
          description: 'By name, such as {"title": {"title": [{"text": {"content": "Notes"}}]}}'
        markdown: {type: string, description: The page's content.}
      required: [parent]
    update_page:
      description: Change the properties of a page or row that are given.
      method: PATCH
      path: /pages/{page_id}
      body: {properties: *properties}
      required: [properties]
    append_blocks:
      description: Add blocks at the end of a page. A page's id is also a block_id.
      method: PATCH
      path: /blocks/{block_id}/children
      body:
        children:
          type: array
          items: {type: object}
          maxItems: 100
          description: '[{"paragraph": {"rich_text": [{"text": {"content": "Done."}}]}}]'
      required: [children]
    list_comments:
      description: List the unresolved comments on a page or block.
      path: /comments
      query: {block_id: {type: string}, page_size: *size}
      required: [block_id]
      paging: *list
    create_comment:
      description: Comment on a page.
      method: POST
      path: /comments
      body:
        parent: {type: object, description: '{"page_id": ID}'}
        markdown: {type: string}
      required: [parent, markdown]
      effect: message
    list_users:
      description: List the members of the workspace.
      path: /users
      query: {page_size: *size}
      paging: *list
  webhooks:
    signature: notion
    events:
      page.created: A page or database row was added. `entity.id` is the page.
      page.properties_updated: A page's properties changed. `entity.id` is the page.
      page.content_updated: A page's content changed. `entity.id` is the page.
      page.deleted: A page went to the trash. `entity.id` is the page.
      comment.created: Someone commented. `entity.id` is the comment.
guide: |
  1. As a workspace owner, create an internal connection (also called an integration) in Notion's
     Developer portal. Tick the capabilities you need; comments and user information are separate
     from content.
  2. Copy its API token from the Configuration tab, enter it on the connector's page in Sayso, and
     confirm the tools.
  3. In each page or database that Sayso should see, open the ••• menu and add the connection.
     Pages below it are shared too.

  For a trigger, paste its URL in the connection's Webhooks tab and choose the event. Notion then
  sends Sayso a verification token, which is also the signing secret. Copy it from the trigger's
  page back into Notion.
errors:
  404 object_not_found: The page is not shared with the connection, or the id is of another kind.
  400 validation_error: A property's name or type differs. Compare with `get_data_source`.
  401 unauthorized: The token expired or was replaced, or the connection removed. Enter a current one.
  403 restricted_resource: The connection lacks that capability.
  409 conflict_error: Two writes met at one page or table. Use `concurrency` 1, or `retries`.
  The API ended the list early: A query stops at 10,000 rows. Split it with a `filter`.
  429 rate_limited: Notion takes about three requests a second. Use `concurrency` 1 or 2.
questions:
  Where is a data source's id?: >-
    A database's address holds the database's id. Give that to `get_database`.
  Does an event hold the page's text?: No. Pass `{input.entity.id}` to `read_page` or `get_page`.
