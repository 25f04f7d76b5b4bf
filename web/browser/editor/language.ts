// HCL as the editor shows and completes it. The colours are in assets/styles/editor.css.
import { type Completion, type CompletionSource, snippetCompletion } from "@codemirror/autocomplete";
import { syntaxHighlighting } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { classHighlighter } from "@lezer/highlight";
import { hcl } from "codemirror-lang-hcl";

const blocks = Object.entries({
  yurt: 'yurt {\n\tdescription = "#{}"\n}',
  variable: 'variable "#{name}" {\n\ttype    = #{string}\n\tdefault = "#{}"\n}',
  parameter: 'parameter "#{variable}" {\n\toptions = [#{}]\n}',
  preset: 'preset "#{name}" {\n\tvalues = { #{} }\n}',
  app: 'app "#{name}" {\n\tport = #{8080}\n}',
}).map(([label, snippet]) => snippetCompletion(snippet, { label, detail: "block" }));

const listed: Completion[] = [...document.querySelectorAll("[data-completions] dt")].map((term) => ({
  label: term.textContent ?? "",
  detail: term.nextElementSibling?.textContent ?? "",
}));

function declared(text: string): Completion[] {
  const variables = [...text.matchAll(/^variable\s+"?([\w-]+)/gm)].map(([, name]) => `var.${name}`);
  const locals = [...text.matchAll(/^locals\s*\{(.*\}$|[\s\S]*?^\})/gm)]
    .flatMap(([, body = ""]) => [...body.matchAll(/^(?: {1,2}|\t)([\w-]+)\s*=/gm)])
    .map(([, name]) => `local.${name}`);
  return [...variables, ...locals].map((label) => ({ label }));
}

/** Returns HCL support that also completes what is declared in any of the texts. */
export function language(texts: () => string[]): Extension {
  const autocomplete: CompletionSource = (context) => {
    const word = context.matchBefore(/[\w.-]+/);
    const from = word?.from ?? context.pos;
    const before = context.state.sliceDoc(context.state.doc.lineAt(from).from, from);
    const options = before.trim() === "" ? blocks : [...listed, ...texts().flatMap(declared)];
    // Unasked, it offers only what starts as typed, so that Enter after other words stays a line break.
    const fitting = options.filter(({ label }) => label.startsWith(word?.text ?? ""));
    return context.explicit || (word && word.text.length > 1) ? { from, options: fitting } : null;
  };
  return [hcl(), syntaxHighlighting(classHighlighter), EditorState.languageData.of(() => [{ autocomplete }])];
}
