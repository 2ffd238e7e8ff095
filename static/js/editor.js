// <c-yaml-editor>: Ace in front of a textarea, which stays the form's field.
import { completeWhileTyping } from "./completion.js";
import { enhance } from "./dom.js";

const PAUSE_MS = 400;

function mountAce(textarea) {
  // Ace would otherwise inject style elements, which the content security policy forbids.
  ace.config.set("useStrictCSP", true);
  const host = document.createElement("div");
  textarea.after(host);
  const editor = ace.edit(host, {
    value: textarea.value,
    theme: { cssClass: "ace-sayso" },
    useWorker: false,
    tabSize: 2,
    useSoftTabs: true,
    wrap: true,
    showPrintMargin: false,
    showFoldWidgets: false,
    enableKeyboardAccessibility: true,
    textInputAriaLabel: textarea.ariaLabel,
  });
  editor.session.setMode("ace/mode/yaml");
  editor.on("change", () => (textarea.value = editor.getValue()));
  textarea.hidden = true;
  return editor;
}

function validateWhileTyping(root, textarea, editor) {
  const status = root.querySelector(".editor-status");
  const list = root.querySelector(".problems");
  // A save can be refused for what validation does not see, such as a name that is taken.
  let refused = list.children.length > 0;
  let timer, request;
  let markers = [];

  const report = (tone, text, findings = []) => {
    status.className = `editor-status tone-${tone}`;
    status.textContent = text;
    list.replaceChildren(...findings.map((finding) => listItem(root, editor, finding)));
    const annotations = findings.filter(({ line }) => line).map(annotation);
    editor.session.setAnnotations(annotations);
    markers.forEach((marker) => editor.session.removeMarker(marker));
    markers = annotations.map(({ row, type }) =>
      editor.session.addMarker(new ace.Range(row, 0, row, Infinity), `line-${type}`, "fullLine"),
    );
  };

  const validate = async () => {
    if (!textarea.value.trim()) return report("neutral", "Problems appear here as you type.");
    const { signal } = (request = new AbortController());
    try {
      const response = await fetch(root.dataset.validate, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRFToken": root.dataset.csrf },
        body: JSON.stringify({ yaml: textarea.value }),
        signal,
      });
      const result = await response.json();
      if (result.valid && refused) status.textContent = "Not saved";
      else report(...verdict(result));
    } catch {
      if (!signal.aborted) report("warning", "Not checked: Sayso did not answer.");
    }
  };

  editor.on("change", () => {
    refused = false;
    request?.abort();
    clearTimeout(timer);
    timer = setTimeout(validate, PAUSE_MS);
  });
  validate();
}

function verdict(result) {
  const typed = (type, findings) => findings.map((finding) => ({ ...finding, type }));
  if (result.error) return ["danger", result.error.message, typed("error", result.error.problems)];
  const findings = [...typed("error", result.problems), ...typed("warning", result.warnings)];
  if (!result.valid) return ["danger", `${counted(result.problems.length, "problem")} to fix`, findings];
  if (result.max_agent_calls === null) return ["success", "Valid. Its agent calls have no bound.", findings];
  const bounds = [counted(result.max_agent_calls, "agent call"), `${result.max_concurrency} at once`];
  if (result.max_cost != null) bounds.push(dollars(result.max_cost));
  const summary = result.max_agent_calls ? `At most ${bounds.join(", ")}.` : "It calls no agent.";
  return ["success", `Valid. ${summary}`, findings];
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const dollars = (amount) =>
  Number(amount).toLocaleString("en", {
    style: "currency",
    currency: "USD",
    roundingMode: "ceil",
    maximumFractionDigits: amount < 0.1 ? 4 : 2,
  });

const annotation = ({ line, message, hint, type }) => ({
  row: line - 1,
  text: [message, hint].filter(Boolean).join(" "),
  type,
});

function listItem(root, editor, { type, line, path, message, hint }) {
  const item = root.querySelector(`template[data-type=${type}]`).content.cloneNode(true);
  const place = [line && `line ${line}`, path].filter(Boolean).join(" · ");
  item.querySelector(".problem-place").textContent = place;
  item.querySelector("[data-message]").textContent = message;
  item.querySelector("[data-hint]").textContent = hint;
  item.querySelector("button").addEventListener("click", () => {
    if (line) editor.gotoLine(line, 0);
    editor.focus();
  });
  return item;
}

enhance("[data-editor]", (root) => {
  const textarea = root.querySelector("textarea");
  const editor = mountAce(textarea);
  root.querySelector(".editor-keys").hidden = false;
  if (!root.dataset.validate) return;
  validateWhileTyping(root, textarea, editor);
  completeWhileTyping(editor, root.dataset.complete, root.dataset.csrf);
});
