import type { Terminal } from "@xterm/xterm";
import { backoff } from "./dom";
import { decoder, encode, Frame } from "./frames";

// The agent stays close to what was acknowledged. One that does not is dropped, since a WebSocket cannot be paused.
const largestBacklog = 8 << 20;

/** Joins a terminal to its shell in a space, and joins it again whenever the connection breaks. */
export class Attachment {
  private socket: WebSocket | undefined;
  private retry: number | undefined;
  private failures = 0;
  private backlog = 0;
  private exited = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly path: string,
    private readonly report: (status: string) => void,
  ) {
    terminal.onData((text) => this.type(new TextEncoder().encode(text)));
    terminal.onBinary((text) => this.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    terminal.onResize(() => this.sendSize());
  }

  attach(): void {
    this.detach();
    this.exited = false;
    const url = new URL(`${this.path}&cols=${this.terminal.cols}&rows=${this.terminal.rows}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url);
    const decode = decoder((type, payload) => this.receive(type, payload));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.report("");
      this.sendSize();
      this.acknowledge(0);
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
      this.failures = 0;
      try {
        decode(new Uint8Array(data));
      } catch {
        this.reattach();
      }
      // An empty message ends the stream.
      if (!this.exited && (data.byteLength === 0 || this.backlog > largestBacklog)) this.reattach();
    };
    socket.onclose = () => this.reattach();
    this.socket = socket;
    if (this.failures === 0) this.report("Connecting…");
  }

  detach(): void {
    clearTimeout(this.retry);
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    this.socket = undefined;
  }

  private reattach(): void {
    this.detach();
    this.report("Reconnecting…");
    this.retry = setTimeout(() => this.attach(), backoff(this.failures++));
  }

  private receive(type: number, payload: Uint8Array): void {
    if (type === Frame.exit) {
      this.exited = true;
      this.detach();
      this.report(`The shell ended with code ${payload[0]}. Press Enter for a new one.`);
    } else if (type === Frame.data) {
      this.backlog += payload.length;
      const from = this.socket;
      this.terminal.write(payload, () => {
        this.backlog -= payload.length;
        if (from === this.socket) this.acknowledge(payload.length);
      });
    }
  }

  private type(bytes: Uint8Array): void {
    const enter = 13;
    if (this.exited && bytes[0] === enter) this.attach();
    else this.send(Frame.data, bytes);
  }

  /** Tells the agent how much more has been drawn, so that a flood never queues up ahead of Ctrl-C. */
  private acknowledge(drawn: number): void {
    this.send(Frame.ack, Uint8Array.of(drawn >> 24, drawn >> 16, drawn >> 8, drawn));
  }

  private sendSize(): void {
    const { cols, rows } = this.terminal;
    this.send(Frame.resize, Uint8Array.of(cols >> 8, cols, rows >> 8, rows));
  }

  private send(type: number, payload: Uint8Array): void {
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    for (const frame of encode(type, payload)) this.socket.send(frame);
  }
}
