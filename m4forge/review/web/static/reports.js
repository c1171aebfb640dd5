// What the server tells: the facts behind a key, and the progress.

import { element } from "./dom.js";

export function keyDetails({ strategy, flags, verdicts, evidence }) {
  const vote = ({ reviewer, decision, reason }) =>
    element("li", {}, `${reviewer}: ${decision}`, reason && ` (${reason})`);
  const facts = Object.entries(evidence).map(([name, fact]) => `${name}: ${JSON.stringify(fact)}`);
  return [
    flags.map((flag) => element("p.flag", {}, `Flagged: ${flag}`)),
    strategy && element("p.context", {}, `Made unanswerable by ${strategy}.`),
    verdicts.length > 0 && element("ul.votes", { ariaLabel: "Votes" }, verdicts.map(vote)),
    facts.length > 0 &&
      element(
        "details",
        {},
        element("summary", {}, "Evidence"),
        element("p.context", {}, facts.join("\n")),
      ),
  ];
}

export function progressView(reviewer, filters, { counts, needed, decided, own }) {
  const total = Object.values(counts).reduce((sum, count) => sum + count);
  const scope = [filters.task ?? "all tasks", filters.flagged && "flagged", filters.status];
  const facts = [
    ...Object.entries(counts).map(([status, count]) => `${count} ${status}`),
    needed !== null && `sample needs ${needed} more`,
    `${own} by you, ${decided} in this session`,
  ];
  return [
    element("b", {}, reviewer),
    element("span", {}, scope.filter(Boolean).join(", ")),
    element("progress", { max: total || 1, value: counts.accepted + counts.rejected }),
    element("span.context", {}, facts.filter(Boolean).join(" · ")),
  ];
}
