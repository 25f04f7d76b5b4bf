// The framing of a terminal's stream: a type, four bytes of big-endian length, and the payload.

export const Frame = { data: 0, resize: 2, exit: 3, ack: 4 } as const;

const headerSize = 5;
const largestPayload = 64 << 10;

/** Returns the frames that carry a payload. */
export function encode(type: number, payload: Uint8Array): Uint8Array<ArrayBuffer>[] {
  const frames = [];
  for (let start = 0; start < payload.length; start += largestPayload) {
    const part = payload.subarray(start, start + largestPayload);
    const frame = new Uint8Array(headerSize + part.length);
    frame[0] = type;
    new DataView(frame.buffer).setUint32(1, part.length);
    frame.set(part, headerSize);
    frames.push(frame);
  }
  return frames;
}

/** Returns a function that takes bytes, cut anywhere, and hands on each whole frame. */
export function decoder(handle: (type: number, payload: Uint8Array) => void): (bytes: Uint8Array) => void {
  let pending = new Uint8Array();
  return (bytes) => {
    const joined = new Uint8Array(pending.length + bytes.length);
    joined.set(pending);
    joined.set(bytes, pending.length);
    pending = joined;
    while (pending.length >= headerSize) {
      const header = new DataView(pending.buffer, pending.byteOffset);
      const size = header.getUint32(1);
      if (size > largestPayload) throw new RangeError(`a frame of ${size} bytes is over the limit`);
      if (pending.length < headerSize + size) return;
      handle(header.getUint8(0), pending.subarray(headerSize, headerSize + size));
      pending = pending.subarray(headerSize + size);
    }
  };
}
