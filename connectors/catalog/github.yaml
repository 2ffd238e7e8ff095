title: GitHub
summary: Issues, pull requests, commits, releases and workflow runs, and events from a repository.
kind: http
signature: github
settings:
  url: https://api.github.com
  auth: {type: bearer, label: Personal access token}
  headers: {Accept: application/vnd.github+json, X-GitHub-Api-Version: "2022-11-28"}
  check: /user
  requests:
    list_issues:
      description: List a repository's issues. Pull requests are among them, and have `pull_request`.
      path: /repos/{owner}/{repo}/issues
      query:
        state: &state {enum: [open, closed, all], description: "By default, open."}
        labels: {type: string, description: Names with commas between; an issue must have all.}
        assignee: {type: string, description: "A login, none or *."}
        creator: &text {type: string}
        since: &since {type: string, description: An ISO 8601 time; only what changed after it.}
        sort: {enum: [created, updated, comments]}
        direction: &direction {enum: [asc, desc]}
        per_page: &size {type: integer, minimum: 1, maximum: 100, description: "By default, 30."}
      paging: {}
    get_issue:
      description: Read one issue, with its title, body, state, labels and assignees.
      path: /repos/{owner}/{repo}/issues/{issue_number}
    search_issues:
      description: Search issues and pull requests across repositories. At most 1,000 are found.
      path: /search/issues
      query:
        q: {type: string, description: "Such as: repo:OWNER/NAME is:issue is:open crash"}
        sort: {enum: [created, updated, comments, reactions]}
        order: *direction
        per_page: *size
      required: [q]
      paging: {items: items}
    create_issue:
      description: Open an issue. Everyone who can see the repository can read it.
      method: POST
      path: /repos/{owner}/{repo}/issues
      body:
        title: *text
        body: &markdown {type: string, description: Markdown.}
        labels: &names {type: array, items: {type: string}}
        assignees: *names
      required: [title]
      effect: publish
    update_issue:
      description: Edit, close or reopen an issue. A list that is given replaces the old one.
      method: PATCH
      path: /repos/{owner}/{repo}/issues/{issue_number}
      body:
        title: *text
        body: *markdown
        state: {enum: [open, closed]}
        state_reason: {enum: [completed, not_planned, duplicate, reopened]}
        labels: *names
        assignees: *names
    add_labels:
      description: Add labels to an issue or pull request, keeping those it has.
      method: POST
      path: /repos/{owner}/{repo}/issues/{issue_number}/labels
      body: {labels: *names}
      required: [labels]
    list_comments:
      description: List the comments on an issue or pull request, oldest first.
      path: /repos/{owner}/{repo}/issues/{issue_number}/comments
      query: {since: *since, per_page: *size}
      paging: {}
    create_comment:
      description: Comment on an issue or pull request.
      method: POST
      path: /repos/{owner}/{repo}/issues/{issue_number}/comments
      body: {body: *markdown}
      required: [body]
      effect: publish
    list_pull_requests:
      description: List a repository's pull requests.
      path: /repos/{owner}/{repo}/pulls
      query:
        state: *state
        base: {type: string, description: The branch that they would merge into.}
        sort: {enum: [created, updated, popularity, long-running]}
        direction: *direction
        per_page: *size
      paging: {}
    get_pull_request:
      description: Read one pull request, with its branches and whether it is merged.
      path: /repos/{owner}/{repo}/pulls/{pull_number}
    list_pull_request_files:
      description: List the files that a pull request changes, each with its `patch`.
      path: /repos/{owner}/{repo}/pulls/{pull_number}/files
      query: {per_page: *size}
      paging: {}
    list_commits:
      description: List commits, newest first.
      path: /repos/{owner}/{repo}/commits
      query:
        sha: {type: string, description: The branch or commit to start from.}
        path: *text
        author: *text
        since: *since
        until: *text
        per_page: *size
      paging: {}
    list_releases:
      description: List a repository's releases with their notes.
      path: /repos/{owner}/{repo}/releases
      query: {per_page: *size}
      paging: {}
    list_workflow_runs:
      description: List runs of GitHub Actions, to see which builds failed.
      path: /repos/{owner}/{repo}/actions/runs
      query:
        branch: *text
        status: {type: string, description: "Such as failure, success or in_progress."}
        created: {type: string, description: "Such as >=2027-01-01."}
        per_page: *size
      paging: {items: workflow_runs}
  webhooks:
    signature: github
    events:
      issues: An issue was opened, edited, labeled or closed; `action` says which. Has `issue`.
      issue_comment: A comment on an issue or pull request changed. Has `action` and `comment`.
      pull_request: A pull request changed. Has `action` and `pull_request`.
      push: Commits or a tag were pushed. Has `ref` and `commits`.
      release: A release changed. Has `action` and `release`.
      workflow_run: A workflow run was requested, began or completed. Has `workflow_run`.
    subscribe:
      path: /repos/{owner}/{repo}/hooks
      body:
        name: web
        active: true
        events: ["{event}"]
        config: {url: "{url}", secret: "{secret}", content_type: json}
guide: |
  1. In GitHub, open Settings, Developer settings, Personal access tokens, and make a fine-grained
     token for only the repositories that Sayso needs.
  2. Give it Issues (read and write), and read access to Pull requests, Contents and Actions. For
     triggers, add Webhooks (read and write).
  3. Enter the token on the connector's page in Sayso, and confirm the tools.

  A trigger takes the parameters `owner` and `repo`. Enabling it adds a webhook to that repository,
  and disabling it removes the webhook. GitHub must be able to reach `SAYSO_PUBLIC_URL`.
errors:
  401 Bad credentials: The token has expired or was revoked. Make another and enter it.
  403 Resource not accessible by personal access token: The token lacks that tool's permission.
  404 for a repository that exists: >-
    GitHub hides what a token may not see. Add the repository to the token; an organization may
    also have to approve it.
  403 or 429 with a rate limit: >-
    Sayso waits out a limit of up to two minutes. Lower the `concurrency` of the `foreach`, above
    all for writes. After the hourly limit, retry the run when the hour is over.
  422 Validation Failed: The answer's `errors` names the field, such as an unknown assignee.
questions:
  How do I act only on new issues?: Use the event `issues` with the filter `event.action == "opened"`.
  Does it work with GitHub Enterprise Server?: Set `url` to `https://HOST/api/v3`.
  What if Sayso is down when an event happens?: >-
    GitHub does not send it again by itself. Redeliver it from the webhook's page in GitHub.
