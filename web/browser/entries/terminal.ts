// The terminal of a space's page. It is attached for as long as the page says that the space runs.
import "@xterm/xterm/css/xterm.css";
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal } from "@xterm/xterm";
import { Attachment } from "../attachment";
import { find, on, updated } from "../dom";

const host = find("#terminal");
const style = getComputedStyle(host);
const terminal = new Terminal({
  allowProposedApi: true, // for the widths of Unicode 11
  cursorBlink: true,
  fontFamily: style.getPropertyValue("--mono"),
  fontSize: matchMedia("(width < 48rem)").matches ? 12 : 14,
  lineHeight: 1.15,
  minimumContrastRatio: 4.5,
  scrollback: 10_000,
  theme: {
    background: style.getPropertyValue("--night"),
    foreground: "#e9e4d8",
    cursor: "#e9a23b",
    selectionBackground: "#3d555c",
    red: "#f2836b",
    green: "#8fcf8b",
    yellow: "#e9b95c",
    blue: "#7cb4e8",
    magenta: "#d3a0dd",
    cyan: "#72cfc9",
    brightRed: "#ff9d87",
    brightGreen: "#a8e2a2",
    brightYellow: "#f7d183",
    brightBlue: "#9ccaf5",
    brightMagenta: "#e5bbec",
    brightCyan: "#96e3de",
  },
});
const fit = new FitAddon();
terminal.loadAddon(fit);
terminal.loadAddon(new WebLinksAddon());
terminal.loadAddon(new Unicode11Addon());
terminal.unicode.activeVersion = "11";
terminal.open(host);
new ResizeObserver(() => fit.fit()).observe(host);

// Returning false leaves a key to the browser.
terminal.attachCustomKeyEventHandler((event) => {
  if (!event.ctrlKey || event.type !== "keydown") return true;
  if (event.shiftKey && event.code === "Space") {
    find(".console-bar [aria-current]").focus();
    return false;
  }
  if (event.code === "KeyC" && terminal.hasSelection()) {
    event.preventDefault();
    document.execCommand("copy"); // unlike navigator.clipboard, it works without TLS
    terminal.clearSelection();
    return false;
  }
  return true;
});

on("pointerdown", "[data-key]", (_, event) => event.preventDefault()); // keeps a phone's keyboard up
on("click", "[data-key]", (button) => {
  const key: string = JSON.parse(button.dataset.key ?? "");
  terminal.input(terminal.modes.applicationCursorKeysMode ? key.replace("[", "O") : key);
});

const attachment = new Attachment(terminal, host.dataset.stream ?? "", (status) => {
  find("#terminal-status").textContent = status;
});

let attached = false;
function followSpace(): void {
  const running = document.querySelector("#space [data-state=running]") !== null;
  if (running === attached) return;
  attached = running;
  if (running) {
    fit.fit();
    attachment.attach();
    if (!document.querySelector("dialog[open]")) terminal.focus();
  } else {
    attachment.detach();
    terminal.reset();
    // Not a button, which the next key that was meant for the shell would press.
    if (host.contains(document.activeElement)) find(".waiting").focus();
  }
}
document.addEventListener(updated, followSpace);
followSpace();
