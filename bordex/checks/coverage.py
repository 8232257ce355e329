"""What share of some captured searches would be expanded, and why the rest would not."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bordex.checks.captures import Unread, read_captures
from bordex.checks.findings import MEANINGS, Finding
from bordex.formats.lines import name_of
from middleware.cluster import Session
from middleware.decision import FALLBACKS, Decision
from middleware.dsl import Search, Skip
from middleware.pipeline import Pipeline
from middleware.settings import UserError

# The cluster may be a live one, so only so many are really expanded, and only a few at once.
MAX_EXPANDED, AT_ONCE = 1000, 4
_EXPANDED = "expanded"


class Tally:
    def __init__(self, pipeline: Pipeline, session: Session, index: str | None) -> None:
        self.outcomes: Counter[str] = Counter()
        self.unread, self.first_unread = 0, Unread(0, "")
        self.candidates = 0
        self._pipeline, self._session, self._index = pipeline, session, index

    async def count(self, records: Iterator[Search | Skip | Unread]) -> None:
        for record in records:
            if isinstance(record, Unread):
                self.first_unread = self.first_unread if self.unread else record
                self.unread += 1
            else:
                outcome = (
                    record.reason if isinstance(record, Skip) else await self._outcome(self._aimed(record))
                )
                self.outcomes[outcome] += 1

    def _aimed(self, search: Search) -> Search:
        if search.target or "pit" in search.body:
            return search
        if self._index is None:
            raise UserError(
                "a captured search names no index, and several are enrolled: say which with --index"
            )
        return replace(search, target=self._index)

    async def _outcome(self, search: Search) -> str:
        try:
            job = self._pipeline.find_text_query(search, self._session)
            (await self._pipeline.settle(job)).usable(job.plan)
            if job.method_name == "off":
                raise Skip("off")
        except Exception as error:
            return Decision.unexpanded(search, error).reason or ""
        self.candidates += 1
        if self.candidates > MAX_EXPANDED:
            return _EXPANDED
        decision = await self._pipeline.run(job)
        return _EXPANDED if decision.rewrite else decision.reason or ""


async def check_captures(
    pipeline: Pipeline, session: Session, path: Path, index: str | None
) -> list[Finding]:
    tally, records, name = Tally(pipeline, session, index), read_captures(path), name_of(path)
    await asyncio.gather(*(tally.count(records) for _ in range(AT_ONCE)))
    total, (line, cause) = tally.outcomes.total(), tally.first_unread
    if not total:
        raise UserError(f"{name} holds no search" + (f"; line {line}: {cause}" if tally.unread else ""))
    expanded = tally.outcomes.pop(_EXPANDED, 0)
    reasons = sorted(tally.outcomes.items(), key=lambda item: (-item[1], item[0]))
    lines = tuple(f"{n:7,} {n / total:6.1%}  {reason}: {MEANINGS[reason]}" for reason, n in reasons)
    text = f"{expanded:,} of {total:,} searches ({expanded / total:.1%}) would be expanded"
    findings = [Finding("ok" if expanded else "warning", "captured searches", text, None, lines)]
    if faults := sorted(tally.outcomes.keys() & FALLBACKS.keys()):
        fix = "Repeat one against /INDEX/_bordex/explain, which gives the cluster's own words."
        findings.append(
            Finding("problem", "captured searches", f"some met a fault: {', '.join(faults)}", fix)
        )
    if tally.candidates > MAX_EXPANDED:
        text = f"{MAX_EXPANDED:,} were really expanded; the others count as expanded if their form allows it"
        findings.append(Finding("note", "captured searches", text))
    if tally.unread:
        text = f"{tally.unread:,} of the lines could not be read, and are not counted; line {line}: {cause}"
        findings.append(Finding("warning", "captured searches", text, "Put one JSON object on each line."))
    return findings
