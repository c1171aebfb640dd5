// Asks which items to be handed.

import { openDialog } from "./dialogs.js";
import { button, dropDown, element, labelled } from "./dom.js";

const STATUSES = [
  ["pending", "pending"],
  ["disputed", "disputed: see the votes and rule"],
  ["accepted", "accepted: a second look"],
  ["rejected", "rejected: a second look"],
];

export function askFilters(filters, tasks, onApply) {
  const task = dropDown([["", "all"], ...tasks.map((name) => [name, name])], filters.task ?? "");
  const status = dropDown(STATUSES, filters.status);
  const flagged = element("input", { type: "checkbox", checked: filters.flagged });
  const apply = () => {
    dialog.close();
    onApply({ task: task.value || null, status: status.value, flagged: flagged.checked });
  };
  const dialog = openDialog(
    "Filters",
    labelled("Task", task),
    labelled("Status", status),
    labelled("Only flagged items", flagged),
    button("Enter", "Apply", apply, "button.primary"),
  );
  dialog.onkeydown = (event) => {
    if (event.key !== "Enter" || event.target.matches("button")) return;
    event.preventDefault();
    apply();
  };
  task.focus();
}
