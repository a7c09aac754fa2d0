"""Review comments, as GitHub's REST API lists them for a pull request or a repository."""

from __future__ import annotations

import re

from recapture._base.text import plural
from recapture.readers._raw.finding import Finding, Gathered
from recapture.readers._raw.members import Members


def read_comments(comments: list[object], gathered: Gathered) -> None:
    try:
        listed = [Members(comment, f"[{index}]") for index, comment in enumerate(comments)]
        opening = (each for each in listed if each.get("in_reply_to_id", int) is None)
        findings = [finding for finding in map(_finding, opening) if finding.text]
    except ValueError as error:
        raise ValueError(
            f"it is not a list of GitHub's comments: {error}; export it again"
        ) from None
    gathered.make_room(len(findings))
    gathered.findings += findings
    if others := len(listed) - len(findings):
        gathered.notes.append(f"Left out as a reply or as empty: {plural(others, 'comment')}.")


def _finding(comment: Members) -> Finding:
    # The original lines stay as they are when the branch moves on, and so answers stay valid.
    which = "original_" if comment.get("original_line", int) else ""
    first, last = (comment.get(which + name, int) for name in ("start_line", "line"))
    lines = "-".join(str(line) for line in dict.fromkeys((first, last)) if line)
    location = ":".join(filter(None, [comment.get("path", str), lines]))
    address = comment.get("pull_request_url", str) or comment.get("html_url", str) or ""
    request = re.search(r"([^/]+/[^/]+)/pulls?/(\d+)", address)
    author = (comment["user"] or comment["author"]).get(
        "login", str
    ) or "ghost"  # A closed account.
    text = (comment.get("body", str) or "").strip()
    return Finding(author, text, location, f"{request[1]}#{request[2]}" if request else "")
