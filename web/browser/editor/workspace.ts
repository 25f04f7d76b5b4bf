import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { type Finding, place } from "./findings";
import { language } from "./language";

/** A template's files, each with a tab and an editor of its own. */
export class Workspace {
  private readonly views = new Map<string, EditorView>();
  current = "";

  constructor(
    private readonly host: HTMLElement,
    private readonly tabs: HTMLElement,
    private readonly edited: () => void,
  ) {}

  get files(): [path: string, content: string][] {
    return [...this.views].map(([path, view]) => [path, view.state.doc.toString()]);
  }

  has(path: string): boolean {
    return this.views.has(path);
  }

  add(path: string, doc: string): void {
    const extensions = [
      [lineNumbers(), lintGutter(), highlightActiveLine(), history(), bracketMatching(), indentOnInput()],
      [closeBrackets(), autocompletion({ icons: false })],
      keymap.of([closeBracketsKeymap, defaultKeymap, historyKeymap, searchKeymap, lintKeymap, indentWithTab].flat()),
      language(() => this.files.map(([, content]) => content)),
      EditorView.contentAttributes.of({ "aria-label": "Source", tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && this.edited()),
    ];
    this.views.set(path, new EditorView({ state: EditorState.create({ doc, extensions }) }));
  }

  /** Gives the current file another path, or with none removes it. */
  move(path?: string): void {
    const view = this.views.get(this.current);
    this.views.delete(this.current);
    if (view && path) this.views.set(path, view);
    this.open(path ?? this.views.keys().next().value ?? "");
    this.edited();
  }

  open(path: string): EditorView | undefined {
    const view = this.views.get(path);
    if (!view) return undefined;
    this.current = path;
    this.host.replaceChildren(view.dom);
    this.tabs.replaceChildren(...[...this.views.keys()].map((name) => this.tab(name)));
    return view;
  }

  mark(findings: Finding[]): void {
    for (const [path, view] of this.views) {
      const own = findings.filter((finding) => finding.file === path && finding.line);
      const diagnostics = own.map((finding) => place(finding, view.state.doc));
      view.dispatch(setDiagnostics(view.state, diagnostics));
    }
  }

  goTo(finding: Finding): void {
    const view = this.open(finding.file ?? "");
    view?.dispatch({ selection: { anchor: place(finding, view.state.doc).from }, scrollIntoView: true });
    view?.focus();
  }

  private tab(path: string): HTMLElement {
    const tab = Object.assign(document.createElement("button"), { type: "button", textContent: path });
    tab.ariaCurrent = path === this.current ? "true" : null;
    tab.addEventListener("click", () => this.open(path)?.focus());
    return tab;
  }
}
