"""SARIF 2.1.0, the OASIS format for analysers' results. Numbers refer to its sections."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from recapture._base.text import plural
from recapture.readers._raw.finding import Finding, Gathered
from recapture.readers._raw.members import Members
from recapture.readers._reading import quote

_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z\d+.-]*:|/")
_NO_FAULT = "pass", "notApplicable", "informational"


class Tool(NamedTuple):
    """A reviewer: the runs of one tool that share no file, as when each took one language."""

    name: str
    reviewer: str
    files: set[str]


def read_sarif(document: object, gathered: Gathered, tools: list[Tool]) -> None:
    """`tools` holds the reviewers of the logs so far, and gains this one's."""
    try:
        log = Members(document, "")
        if not (version := log.need("version", str)).startswith("2.1."):
            raise ValueError(f"its version is {quote(version)}")
        log.need("runs", list)
        runs = [(run, _name(run), run.get("results", list)) for run in log.each("runs")]
    except ValueError as error:
        raise _malformed(error) from None
    for run, name, results in runs:
        if results is None:  # 3.14.23
            raise ValueError(
                f"{run.at('results')} is missing, so {quote(name)} failed or put its results in "
                "another file; run it again, with the results in the log"
            )
        try:
            located, left_out = _results(run)
            failed = (each.get("executionSuccessful", bool) for each in run.each("invocations"))
            unfinished = False in failed
        except ValueError as error:
            raise _malformed(error) from None
        gathered.make_room(len(located))
        reviewer = _reviewer(name, {file for file, _ in located if file}, tools, gathered)
        for _, finding in located:
            finding.reviewer = reviewer
            gathered.findings.append(finding)
        gathered.silent += [reviewer] * (not located)
        gathered.notes += [
            f"Left out of {quote(reviewer)}: {plural(count, 'result')} marked {why}."
            for why, count in left_out.items()
        ]
        gathered.notes += [f"{quote(reviewer)} says that its run failed."] * unfinished


def _malformed(error: ValueError) -> ValueError:
    return ValueError(f"it is not valid SARIF 2.1: {error}; export it again")


def _name(run: Members) -> str:
    return run["tool"]["driver"].need("name", str).strip() or "analyser"


def _reviewer(name: str, files: set[str], tools: list[Tool], gathered: Gathered) -> str:
    earlier = [tool for tool in tools if tool.name == name]
    if tool := next((tool for tool in earlier if tool.files.isdisjoint(files)), None):
        gathered.notes.append(f"Runs of {quote(name)} that share no file count as one reviewer.")
        tool.files.update(files)
        return tool.reviewer
    tools.append(Tool(name, f"{name} (run {len(earlier) + 1})" if earlier else name, files))
    return tools[-1].reviewer


def _results(run: Members) -> tuple[list[tuple[str, Finding]], Counter[str]]:
    """Each finding with its file, and why others were left out."""
    located, left_out = [], Counter[str]()
    base = cache(lambda name: _base(run["originalUriBaseIds"], name))
    for result in run.each("results"):
        if why := next(_reasons_to_leave_out(result), None):
            left_out[why] += 1
            continue
        text, rule = _message(run, result)
        place = next(result.each("locations"), Members({}, ""))
        artifact = place["physicalLocation"]["artifactLocation"]
        if artifact.get("uri", str) is None:  # 3.4.5
            artifact = run.item("artifacts", artifact.get("index", int))["location"]
        uri = artifact.get("uri", str) or ""
        uri = uri if not uri or _ABSOLUTE.match(uri) else base(artifact.get("uriBaseId", str)) + uri
        file = re.sub(r"(?i)^file:(//(localhost)?(?=/))?(/(?=[a-z]:))?", "", unquote(uri))
        location = file + _lines(place["physicalLocation"]["region"]) if file else _logical(place)
        kept = {"rule": rule} if rule else {}
        located.append((file, Finding("", text, location, rule=rule or text, kept=kept)))
    return located, left_out


def _reasons_to_leave_out(result: Members) -> Iterator[str]:
    # A suppression that was rejected, or is under review, leaves the result standing (3.35.3).
    if any(each.get("status", str) in (None, "accepted") for each in result.each("suppressions")):
        yield "suppressed"
    if (kind := result.get("kind", str)) in _NO_FAULT:  # 3.27.9
        yield repr(kind)
    if result.get("baselineState", str) == "absent":  # 3.27.24
        yield "absent since the baseline"


def _base(bases: Members, name: str | None) -> str:
    """By 3.14.14. Where the log does not say what a base is, the path stays relative."""
    uri, seen = "", set()
    while name is not None and not _ABSOLUTE.match(uri):
        if name in seen:
            raise ValueError(f"{bases.at(name)} is defined by way of itself")
        seen.add(name)
        folder = bases[name].get("uri", str)
        uri = f"{folder.removesuffix('/')}/{uri}" if folder else uri
        name = bases[name].get("uriBaseId", str)
    return uri


def _lines(region: Members) -> str:
    """As in ":12", ":12:5" or ":12:5-14"."""
    line, column, end = (region.get(name, int) for name in ("startLine", "startColumn", "endLine"))
    if min(line or 0, column or 0, end or 0) < 0:
        raise ValueError(f"{region.path} has a negative line or column")
    if not line:
        return ""
    return f":{line}" + (f":{column}" if column else "") + (f"-{end}" if end and end > line else "")


def _logical(place: Members) -> str:
    first = next(place.each("logicalLocations"), Members({}, ""))
    return first.get("fullyQualifiedName", str) or first.get("name", str) or ""


def _message(run: Members, result: Members) -> tuple[str, str]:
    """The text, by 3.11.5 and 3.11.7, and the rule's identifier."""
    message, reference = result["message"], result["rule"]
    tool = run["tool"].item("extensions", reference["toolComponent"].get("index", int))
    tool = tool or run["tool"]["driver"]
    name = result.get("ruleId", str) or reference.get("id", str)
    text = message.get("text", str) or message.get("markdown", str)
    if not (name and text):
        index = (result if "ruleIndex" in result.values else reference).get(
            "ruleIndex" if "ruleIndex" in result.values else "index", int
        )
        named = (rule for rule in tool.each("rules") if name and rule.get("id", str) == name)
        rule = tool.item("rules", index) or next(named, Members({}, ""))
        name = name or rule.get("id", str)
        if not text and (key := message.get("id", str)):
            text = (rule["messageStrings"][key] or tool["globalMessageStrings"][key]).get(
                "text", str
            )
    if not text and message.get("text", str) is None:
        raise ValueError(f"{message.path} has no text, nor an id that the tool defines")
    arguments = dict(enumerate(message.get("arguments", list) or ()))

    def filled(match: re.Match[str]) -> str:
        return str(arguments.get(int(match[1]), match[0])) if match[1] else match[0][0]

    text = text or name or ""
    # Many tools do not double their braces where a message has no arguments.
    return re.sub(r"\{\{|\}\}|\{(\d{1,9})\}", filled, text) if arguments else text, name or ""
