import type { Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";

/** A wire.Diagnostic. */
export interface Finding {
  severity: "error" | "warning";
  message: string;
  hint?: string;
  file?: string;
  line?: number;
  column?: number;
}

export function findingOf(element: HTMLElement): Finding {
  return JSON.parse(element.dataset.finding ?? "");
}

/** Places a finding on the word at its column, which counts characters rather than UTF-16 units. */
export function place(finding: Finding, text: Text): Diagnostic {
  const line = text.line(Math.min(finding.line ?? 1, text.lines));
  const offset = [...line.text].slice(0, (finding.column ?? 1) - 1).join("").length;
  const length = line.text.slice(offset).match(/^("[^"]*"|[\w.-]+|.)/u)?.[0].length ?? 0;
  const from = line.from + offset;
  const message = finding.hint ? `${finding.message}\n${finding.hint}` : finding.message;
  return { from, to: from + length, severity: finding.severity, message };
}

/** Sums findings up, as in "1 error, 2 warnings". */
export function verdict(findings: Finding[]): string {
  const parts = ["error", "warning"].flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count === 0 ? [] : `${count} ${severity}${count === 1 ? "" : "s"}`;
  });
  return parts.join(", ") || "Valid";
}
